/* Backing a store up, restoring it, and moving it to PostgreSQL. `progress` may be NULL. */
#pragma once

#include "db/db.h"
#include "model/config.h"

/* Writes a copy of the store to a new SQLite file, even while the store is in use. The copy has the
 * store's own schema version, so it can be taken before an upgrade. */
bool store_back_up(const Config *config, const char *file, Progress *progress, GError **error);

/* Fills a new store from a backup file of any schema version. If `file` is NULL, it only declares
 * that the store was restored by other means. */
bool store_restore(const Config *config, const char *file, Progress *progress, GError **error);

/* Moves the SQLite file's contents to the configured PostgreSQL database, and renames the file. */
bool store_move_to_postgres(const Config *config, Progress *progress, GError **error);
