#include "cli/cli.h"

#include "base/json_write.h"
#include "cli/print.h"
#include "config/load.h"
#include "store/audit.h"
#include "store/data_dir.h"

#include <stdio.h>
#include <unistd.h>

static void show_progress(int64_t done, int64_t total)
{
    fprintf(stderr, "Checking: %d%%\r", (int)(done * 100 / total));
}

static void print_verdict(const Invocation *cli, const AuditVerdict *verdict)
{
    if (!cli->json && verdict->fault) {
        print_line("The record has been tampered with: %s.", verdict->fault);
    } else if (!cli->json) {
        print_line("The record is intact: %" G_GINT64_FORMAT " entries, ending in %s.",
                   verdict->head.seq, digest_text(&verdict->head.hash).text);
    } else {
        g_autoptr(GString) out = g_string_new(NULL);
        json_open_object(out, NULL);
        json_put_bool(out, "intact", !verdict->fault);
        json_put_int(out, "entries", verdict->head.seq);
        json_put_text(out, "head", digest_text(&verdict->head.hash).text);
        json_put_text(out, "fault", verdict->fault);
        json_close_object(out);
        print_json(out->str);
    }
}

static Exit run(Invocation *cli)
{
    cli_takes_config(cli);
    cli_takes_json(cli);
    if (!cli_parse(cli, 1, 1))
        return EXIT_ERROR;
    if (!g_str_equal(cli->words[0], "verify"))
        return cli_fail("There is no `okayd audit %s`. Use `okayd audit verify`.", cli->words[0]);

    g_autoptr(GError) error = NULL;
    g_autoptr(ConfigRef) config = config_load(cli_config_file(cli), WITHOUT_SECRETS, &error);
    g_autoptr(Db) db = config ? data_dir_read(config->data_dir, &error) : NULL;
    AuditVerdict verdict;
    if (!db || !audit_verify(db, isatty(STDERR_FILENO) ? show_progress : NULL, &verdict, &error))
        return cli_fail("%s", error->message);
    g_autofree char *fault = verdict.fault;
    print_verdict(cli, &verdict);
    return fault ? EXIT_REFUSED : EXIT_YES;
}

const CliCommand audit_command = {
    "audit", "verify", "Check that the record has not been tampered with.",
    "It reads the store itself, whether or not the service is running.\n\n"
    "Example:\n"
    "  okayd audit verify -c okayd.yaml\n\n"
    "Exit: 0 intact; 1 tampered with; 2 error.",
    run};
