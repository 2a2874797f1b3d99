/* Opens the store that a configuration names: an SQLite file in data_dir, or PostgreSQL. */
#pragma once

#include "auth/keys.h"
#include "model/config.h"
#include "store_admin/rollback_guard.h"

typedef struct {
    int lock; /* The lock file that allows only one service to use an SQLite store. */
    Db *db;
    Keys *keys;
    RollbackGuard *guard; /* NULL for a command-line tool. */
} Store;

/* Opens the store for a service. Creates whatever is missing, and migrates the schema. Fails if
 * another service is using the SQLite file, or if the database's keys were derived from a different
 * master secret. */
Store *store_open(const Config *config, GError **error);

/* Opens the store for a command-line tool, whether or not a service is running. Creates nothing. */
Store *store_join(const Config *config, DbAccess access, GError **error);

void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

/* Opens an extra connection, whether or not a service is running. Without the master secret, the
 * connection can read everything except sealed values. */
Db *store_connect(const Config *config, DbAccess access, GError **error);

/* Whether store_open() has been run in this data_dir. */
bool store_exists(const Config *config);
