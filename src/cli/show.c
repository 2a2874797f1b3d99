#include "cli/remote.h"

#include "cli/print.h"

#include <stdio.h>

static const char *what_it_needs(const char *decision)
{
    if (g_str_equal(decision, "modify"))
        return " --set NAME=VALUE";
    if (g_str_equal(decision, "answer"))
        return " --answer TEXT";
    return g_str_equal(decision, "reject") ? " --comment WHY" : "";
}

static void print_decisions(Remote *remote, const okayd_reply *reply, const Json *options)
{
    Invocation *cli = remote->cli;
    const char *version =
        reply->version > 1 ? arena_printf(cli->arena, " --version %d", reply->version) : "";
    puts("\nTo decide");
    FOR_EACH(option, options->items, options->length)
        if (option->type == JSON_STRING)
            print_line("  %s decide%s %s %s%s%s", cli->program, remote_repeat_options(remote),
                       reply->id, option->text, version, what_it_needs(option->text));
}

static Exit run(Invocation *cli)
{
    Remote remote = {cli, .acting = AS_PERSON_OR_AGENT};
    if (!remote_open(&remote, 1, 1))
        return EXIT_ERROR;
    const okayd_reply *reply = remote_keep(&remote, okayd_wait(remote.client, cli->words[0], 0));
    if (reply->error)
        return remote_fail(&remote, reply);
    if (cli->json) {
        print_json(reply->json);
        return EXIT_YES;
    }
    const Json *view = remote_json(&remote, reply);
    print_view(view);
    if (json_is(json_get(view, "options"), JSON_ARRAY))
        print_decisions(&remote, reply, json_get(view, "options"));
    return EXIT_YES;
}

const CliCommand show_command = {"show", "ID", "Show a request whole, and how to decide it.",
                                 "Example:\n"
                                 "  okayd show req_1mcq3f8k2v7xd",
                                 run};
