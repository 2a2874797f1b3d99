/* The schema's version, and running the migrations that bring an older database up to date. */
#pragma once

#include "db/db.h"

enum { SCHEMA_VERSION = 4 };

/* Returns the tables to copy for a store at this schema version. */
Names schema_tables(int version);

/* Sets `version`, which is 0 for an empty database. Refuses a database from a newer okayd. */
bool schema_read_version(Db *db, int *version, GError **error);

/* Applies the missing migrations up to `version`, in one transaction. If the database holds
 * requests, its sealing key must be set. Refuses a database from a newer okayd. */
bool schema_migrate(Db *db, int version, GError **error);

/* Fails unless the database is at exactly this okayd's version. */
bool schema_check(Db *db, GError **error);

/* Fails the current transaction if a newer okayd has migrated the database. */
void schema_require_current(Db *db);
