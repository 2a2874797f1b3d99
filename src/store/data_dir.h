/* The data folder: the database, the master secret, and the lock that admits one service. */
#pragma once

#include "base/jwt.h"
#include "store/db.h"

typedef struct {
    int lock;
    Db *db; /* For writing, and migrated. */
    Keyring *keyring;
} DataDir;

/* Makes whatever is missing. Fails if another service has the folder, or if its master secret is
 * not the one that the database's keys came from. */
DataDir *data_dir_open(const char *path, GError **error);
void data_dir_close(DataDir *dir);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DataDir, data_dir_close)

/* A connection that only reads. It works whether or not a service is running. */
Db *data_dir_read(const char *path, GError **error);

/* Only the key for links, which needs no lock. Sets the folder up if it is new. */
Keyring *data_dir_link_keys(const char *path, GError **error);
