#include "cli/remote.h"

#include "base/json_write.h"

static const Json *read_changes(Remote *remote, Names assignments)
{
    const Json *changes = json_read_own(remote->cli->arena, "{}");
    FOR_EACH_NAME(assignment, assignments) {
        const char *path;
        const Json *value = remote_assignment(remote, assignment, &path);
        if (!value)
            return NULL;
        changes = json_with(remote->cli->arena, changes, cli_action_path(remote->cli, path), value);
    }
    return changes;
}

static Exit run(Invocation *cli)
{
    Remote remote = {cli, .acting = AS_PERSON};
    const char *comment = NULL;
    const char *answer = NULL;
    const char *version = NULL;
    Names assignments = NULL;
    gboolean is_not_needed = FALSE;
    cli_text(cli, "comment", &comment, "TEXT", "Why; the agent is told");
    cli_text(cli, "answer", &answer, "TEXT", "For the decision answer");
    cli_texts(cli, "set", &assignments, "NAME=VALUE", "For the decision modify (repeatable)");
    cli_text(cli, "version", &version, "NUMBER", "The version that you read (1)");
    cli_flag(cli, "not-needed", &is_not_needed, "Tell the report that this needed no review");
    if (!remote_open(&remote, 2, 2))
        return EXIT_ERROR;
    /* Never the latest by default: that could approve an edit that the person has not seen. */
    guint64 seen = 1;
    if (version && !g_ascii_string_to_unsigned(version, 10, 1, G_MAXINT, &seen, NULL))
        return cli_fail("--version must be a whole number from 1 up.");
    if (!assignments != (keyword_find(NAMES("modify"), cli->words[1]) < 0))
        return cli_fail("The decision modify, and no other, takes --set NAME=VALUE.");
    const Json *changes = read_changes(&remote, assignments);
    if (!changes)
        return EXIT_ERROR;

    g_autoptr(GString) body = g_string_new(NULL);
    json_open_object(body, NULL);
    json_put_text(body, "decision", cli->words[1]);
    json_put_int(body, "version", (int64_t)seen);
    json_put_text(body, "comment", comment);
    json_put_text(body, "answer", answer);
    json_put(body, "changes", assignments ? changes : NULL);
    json_put_raw(body, "not_needed", is_not_needed ? "true" : NULL);
    json_close_object(body);
    return remote_report(&remote, okayd_decide(remote.client, cli->words[0], body->str));
}

const CliCommand decide_command = {
    "decide", "ID DECISION", "Approve, reject or otherwise decide a request.",
    "DECISION is approve, reject, modify, escalate, accept, answer, take_over or resume.\n"
    "`okayd show ID` lists those on offer. A request that was edited needs its --version.\n\n"
    "Examples:\n"
    "  okayd decide req_1mcq3f8k2v7xd approve\n"
    "  okayd decide req_1mcq3f8k2v7xd reject --comment 'Outside the return window.'\n"
    "  okayd decide req_1mcq3f8k2v7xd modify --set amount=90\n\n"
    "Exit: 0 recorded; 1 refused; 2 error.",
    run};
