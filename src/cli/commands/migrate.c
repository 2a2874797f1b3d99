/* `okayd migrate`: moves the SQLite store to PostgreSQL. */
#include "cli/store_command.h"

#include "console/print.h"
#include "store_admin/backup.h"

static Exit run(Invocation *cli)
{
    StoreCommand command = {.cli = cli};
    if (!store_command_open(&command, 0, 0))
        return EXIT_ERROR;
    g_autoptr(GError) error = NULL;
    bool is_moved =
        store_move_to_postgres(command.config, store_command_progress("Moving"), &error);
    store_command_clear_progress();
    if (!is_moved)
        return cli_fail("%s", error->message);
    print_line("Moved to PostgreSQL. Give every node a copy of %s/master.key.",
               command.config->data_dir);
    print_line("The old store is now okayd.db.migrated. Delete it once you have checked the move, "
               "because erasure does not apply to it.");
    return EXIT_YES;
}

const CliCommand migrate_command = {
    "migrate", "", "Move the SQLite store to PostgreSQL.",
    "Stop the service, and set `database` in the configuration to a new, empty database. Pending\n"
    "requests, tokens, links and the audit log all carry over. If it fails, nothing has moved.\n\n"
    "Example:\n"
    "  okayd migrate -c okayd.yaml",
    run};
