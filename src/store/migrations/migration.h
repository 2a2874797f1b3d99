/* One step of the schema. A released migration is never edited: add another. Times are milliseconds
 * since 1970, and tables are defined in SQLite's types. */
#pragma once

#include "db/db.h"

/* The parts run in this order, and any of the first four may be NULL. */
typedef struct {
    const char *sql;
    const char *sqlite_sql;
    const char *postgres_sql;
    void (*convert)(Db *db); /* For what SQL cannot do. It uses only SQL of its own version. */

    /* The tables that a copy of this version holds: all but `migrations`, and those that describe
     * running nodes or where the store is. */
    Names tables;
} Migration;

extern const Migration migration_1, migration_2, migration_3;
