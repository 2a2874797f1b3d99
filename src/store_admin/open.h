/* Opens the store that a configuration names: an SQLite file in data_dir, or PostgreSQL. */
#pragma once

#include "auth/keys.h"
#include "model/config.h"
#include "store_admin/rollback.h"

typedef struct {
    int lock; /* Admits one service to an SQLite file. */
    Db *db;
    Keys *keys;
    RollbackGuard *guard; /* NULL for a command. */
} Store;

/* For a service. Makes whatever is missing, and migrates. Fails if another service has the SQLite
 * file, or if the master secret is not the one that the database's keys came from. */
Store *store_open(const Config *config, GError **error);

/* For a command, whether or not a service is running. Makes nothing. */
Store *store_join(const Config *config, DbAccess access, GError **error);

void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

/* One more connection, whether or not a service is running. Without the master secret it can read
 * everything but sealed values. */
Db *store_connect(const Config *config, DbAccess access, GError **error);

/* Whether store_open() has been run in this data_dir. */
bool store_exists(const Config *config);
