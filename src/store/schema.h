/* The tables, and the migrations that bring an older database up to them. */
#pragma once

#include "store/db.h"

/* Those that a copy needs: not the list of migrations, nor what is about running nodes. */
extern const char *const schema_tables[];

/* Applies the migrations that are missing, all or none. Refuses a database from a newer okayd. */
bool schema_migrate(Db *db, GError **error);

/* For a reader: fails unless the database is at exactly this okayd's version. */
bool schema_check(Db *db, GError **error);
