#include "store_admin/backup.h"

#include "store/audit_log.h"
#include "store/migrations/schema.h"
#include "store_admin/copy.h"
#include "store_admin/internal.h"
#include "util/problem.h"

#include <errno.h>
#include <stdio.h>

static bool read_version(Db *db, const char *name, int *version, GError **error)
{
    return schema_read_version(db, version, error) &&
           (*version || fail(error, PROBLEM_SETUP, "%s does not hold an okayd store.", name));
}

bool store_back_up(const Config *config, const char *file, Progress *progress, GError **error)
{
    g_autoptr(Db) from = store_open_existing_db(config, DB_READ, error);
    int version;
    return from && read_version(from, "The database", &version, error) &&
           copy_to_file(from, version, file, progress, error);
}

/* Loads the store's keys. If a rollback is declared or detected, voids what the store had
 * granted. */
static bool check_rollback(Store *store, const Config *config, bool is_declared, GError **error)
{
    store->guard = rollback_guard_open(config->data_dir, error);
    if (!store->guard || !store_load_keys(store, config, DB_READ, error))
        return false;
    db_begin(store->db, DB_WRITE);
    if (is_declared)
        rollback_declare(store->db);
    rollback_check(store->guard, store->db, store->keys);
    int64_t seq = audit_head(store->db).seq;
    if (!db_end(store->db, error))
        return false;
    rollback_note_commit(store->guard, seq);
    return true;
}

/* Replaces an old backup's connection with one to a migrated temporary copy. The backup file is not
 * changed, and values that the migration seals never reach the new store unencrypted. */
static bool migrate_backup(Store *backup, int version, Progress *progress, GError **error)
{
    g_autoptr(Db) original = backup->db;
    Db *scratch = backup->db = db_open_file("", DB_WRITE, error);
    if (!scratch)
        return false;
    keys_enable_sealing(backup->keys, scratch);
    return schema_migrate(scratch, version, error) &&
           copy_store(original, scratch, version, COPY_BACKUP, progress, error) &&
           schema_migrate(scratch, SCHEMA_VERSION, error);
}

static Store *open_backup(const Config *config, const char *file, Progress *progress,
                          GError **error)
{
    g_autoptr(Store) backup = store_new();
    g_autofree char *path = g_canonicalize_filename(file, NULL);
    int version;
    backup->db = db_open_file(path, DB_READ, error);
    return backup->db && read_version(backup->db, file, &version, error) &&
                   store_load_keys(backup, config, DB_READ, error) &&
                   (version == SCHEMA_VERSION || migrate_backup(backup, version, progress, error))
               ? g_steal_pointer(&backup)
               : NULL;
}

static bool restore_in_place(const Config *config, GError **error)
{
    g_autoptr(Store) store = store_new();
    int version;
    store->db = store_open_existing_db(config, DB_WRITE, error);
    if (!store->db || !read_version(store->db, "The database", &version, error))
        return false;
    if (version == SCHEMA_VERSION)
        return check_rollback(store, config, true, error);
    /* The service acts on the declaration once it has migrated the store. */
    db_begin(store->db, DB_WRITE);
    rollback_declare(store->db);
    return db_end(store->db, error);
}

bool store_restore(const Config *config, const char *file, Progress *progress, GError **error)
{
    if (!file)
        return restore_in_place(config, error);
    g_autoptr(Store) backup = open_backup(config, file, progress, error);
    g_autoptr(Store) store = backup ? store_prepare(config, error) : NULL;
    return store &&
           copy_store(backup->db, store->db, SCHEMA_VERSION, COPY_BACKUP, progress, error) &&
           check_rollback(store, config, false, error);
}

bool store_move_to_postgres(const Config *config, Progress *progress, GError **error)
{
    if (!config->has_database)
        return fail(error, PROBLEM_SETUP,
                    "Set `database` in the configuration to the PostgreSQL database to move to.");
    if (!store_has_file(config, DATABASE_FILE))
        return fail(error, PROBLEM_SETUP, "There is no SQLite store in %s.", config->data_dir);

    const Config on_sqlite = {.data_dir = config->data_dir};
    g_autoptr(Store) old = store_prepare(&on_sqlite, error);
    g_autoptr(Db) to = old && check_rollback(old, &on_sqlite, false, error)
                           ? store_open_db(config, DB_WRITE, error)
                           : NULL;
    if (!to || !schema_migrate(to, SCHEMA_VERSION, error) ||
        !copy_store(old->db, to, SCHEMA_VERSION, COPY_MOVED, progress, error))
        return false;
    g_clear_pointer(&old->db, db_close);

    g_autofree char *path = store_path(config, DATABASE_FILE);
    g_autofree char *migrated_path = store_path(config, MIGRATED_FILE);
    return rename(path, migrated_path) == 0 ||
           fail(error, PROBLEM_SETUP,
                "The store was moved, but %s could not be renamed: %s. Move or delete it.", path,
                g_strerror(errno));
}
