/* The schema's version, and running the migrations that bring an older database up to date. */
#pragma once

#include "db/db.h"

enum { SCHEMA_VERSION = 3 };

/* The tables that a copy of that version holds. */
Names schema_tables(int version);

/* Sets `version`, to 0 for an empty database. Refuses a database from a newer okayd. */
bool schema_read_version(Db *db, int *version, GError **error);

/* Applies the migrations up to `version` that are missing, all or none. A database that holds
 * requests needs its sealing key. Refuses one from a newer okayd. */
bool schema_migrate(Db *db, int version, GError **error);

/* Fails unless the database is at exactly this okayd's version. */
bool schema_check(Db *db, GError **error);

/* Inside a transaction: fails it if a newer okayd has migrated the database. */
void schema_require_current(Db *db);
