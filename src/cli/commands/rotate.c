#include "cli/store_command.h"

#include "console/print.h"
#include "store/audit_log.h"

#define NOTICE (10 * MINUTE) /* For verifiers that cache the key set. */

static Exit run(Invocation *cli)
{
    StoreCommand records = {.cli = cli};
    gboolean retires = FALSE;
    cli_flag(cli, "retire", &retires,
             "Sign with the new key at once, and trust the old ones no more");
    if (!store_command_open(&records, 0, 0))
        return EXIT_ERROR;
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = store_join(records.config, DB_WRITE, &error);
    if (!store)
        return cli_fail("%s", error->message);
    Db *db = store->db;
    db_begin(db, DB_WRITE);
    if (retires)
        keys_retire(db);
    keys_add(store->keys, db, retires ? 0 : db_now(db) + NOTICE);
    AuditHead head = audit_head(db);
    audit_append_outcome(db, &head, db_now(db), ENTRY_KEYS, (Caller){CALLER_NOBODY, NULL},
                         retires ? "replaced" : "added");
    if (!store_command_end(db, NULL))
        return EXIT_ERROR;
    print_line(
        retires ? "The new key is the only one. An agent gets a good token by reading its request "
                  "again."
                : "The new key is published, and signs in 10 minutes. The old ones still verify.");
    return EXIT_YES;
}

const CliCommand rotate_command = {"rotate", "", "Make a new key for signing tokens.",
                                   "Running nodes take it up within a second.\n\n"
                                   "Examples:\n"
                                   "  okayd rotate -c okayd.yaml\n"
                                   "  okayd rotate --retire -c okayd.yaml",
                                   run};
