/* `okayd backup`: copies the store to a new SQLite file. */
#include "cli/store_command.h"

#include "console/print.h"
#include "store_admin/backup.h"

static Exit run(Invocation *cli)
{
    StoreCommand command = {.cli = cli};
    if (!store_command_open(&command, 1, 1))
        return EXIT_ERROR;
    g_autoptr(GError) error = NULL;
    bool is_written =
        store_back_up(command.config, cli->words[0], store_command_progress("Copying"), &error);
    store_command_clear_progress();
    if (!is_written)
        return cli_fail("%s", error->message);
    print_line("Wrote %s. To restore it you will also need %s/master.key: keep a copy in a "
               "separate place.",
               cli->words[0], command.config->data_dir);
    return EXIT_YES;
}

const CliCommand backup_command = {
    "backup", "FILE", "Copy the store, as of one moment, to a new file.",
    "The service may keep running. The copy is an SQLite file, whichever database is in use.\n\n"
    "Example:\n"
    "  okayd backup /srv/backups/okayd-2027-01-12.db -c okayd.yaml",
    run};
