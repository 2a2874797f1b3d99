/* Opens the store that a configuration names: an SQLite file in data_dir, or PostgreSQL. */
#pragma once

#include "core/config.h"
#include "store/keys.h"

typedef struct {
    int lock; /* Admits one service to an SQLite file. */
    Db *db;
    Keys *keys;
} Store;

/* For a service. Makes whatever is missing, and migrates. Fails if another service has the SQLite
 * file, or if the master secret is not the one that the database's keys came from. */
Store *store_open(const Config *config, GError **error);

/* For a command, whether or not a service is running. Makes nothing. */
Store *store_join(const Config *config, DbAccess access, GError **error);

void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

/* One more connection. It needs no master secret, and works whether or not a service is running. */
Db *store_connect(const Config *config, DbAccess access, GError **error);

/* Only the key for links. Sets the store up if it is new. */
Keys *store_link_keys(const Config *config, GError **error);

/* Moves the SQLite file's contents to the configuration's PostgreSQL, and sets the file aside. */
bool store_migrate(const Config *config, Progress *progress, GError **error);

/* Writes a copy of the store to a new SQLite file, while it is in use. */
bool store_back_up(const Config *config, const char *file, Progress *progress, GError **error);

/* Fills a new store from such a file. With NULL, the store was restored by other means. */
bool store_restore(const Config *config, const char *file, Progress *progress, GError **error);
