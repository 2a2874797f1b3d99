/* The steps of opening a store, shared by open.c and backup.c. */
#pragma once

#include "store_admin/open.h"

#define DATABASE_FILE "okayd.db"
#define MIGRATED_FILE "okayd.db.migrated"

char *store_path(const Config *config, const char *name); /* In data_dir. Caller frees. */
bool store_has_file(const Config *config, const char *name);

Store *store_new(void);

/* These connect at whatever version the database is. The first may create an SQLite file. */
Db *store_open_db(const Config *config, DbAccess access, GError **error);
Db *store_open_existing_db(const Config *config, DbAccess access, GError **error);

/* Connects for writing, and migrates. An SQLite file is locked against other services. */
Store *store_prepare(const Config *config, GError **error);

/* Sets the store's keys, and lets its connection seal. DB_WRITE makes them for a new store. */
bool store_load_keys(Store *store, const Config *config, DbAccess access, GError **error);
