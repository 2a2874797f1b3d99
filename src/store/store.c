#include "store/store.h"

#include "base/problem.h"
#include "store/copy.h"
#include "store/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define DATABASE_FILE "okayd.db"
#define MIGRATED_FILE "okayd.db.migrated"
#define LOCK_FILE "lock"

static char *path_of(const Config *config, const char *name)
{
    return g_build_filename(config->data_dir, name, NULL);
}

static bool has_file(const Config *config, const char *name)
{
    g_autofree char *path = path_of(config, name);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static Db *open_file(const Config *config, DbAccess access, GError **error)
{
    g_autofree char *path = path_of(config, DATABASE_FILE);
    if (access == DB_WRITE)
        chmod(path, 0600); /* It may have been copied here. SQLite gives its logs the same mode. */
    return db_open_file(path, access, error);
}

static Db *open_db(const Config *config, DbAccess access, GError **error)
{
    if (!config->has_database)
        return open_file(config, access, error);
    if (config->database)
        return db_connect(config->database, error);
    fail(error, PROBLEM_SETUP,
         "`database` names a variable that is not set, or a file that cannot be read.");
    return NULL;
}

static Store *store_new(void)
{
    umask(077); /* SQLite makes its own files. */
    return g_memdup2(&(Store){.lock = -1}, sizeof(Store));
}

static bool make_folder(const Config *config, GError **error)
{
    return g_mkdir_with_parents(config->data_dir, 0700) == 0 ||
           fail(error, PROBLEM_SETUP, "Cannot use data_dir %s: %s.", config->data_dir,
                g_strerror(errno));
}

static bool take_lock(Store *store, const Config *config, GError **error)
{
    g_autofree char *path = path_of(config, LOCK_FILE);
    store->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (store->lock < 0)
        return fail(error, PROBLEM_SETUP, "Cannot use data_dir %s: %s.", config->data_dir,
                    g_strerror(errno));
    return flock(store->lock, LOCK_EX | LOCK_NB) == 0 ||
           fail(error, PROBLEM_SETUP, "Another okayd is already serving from %s.",
                config->data_dir);
}

/* Starting afresh beside the real data would forget every pending request and spent token. */
static bool is_where_the_data_is(const Config *config, GError **error)
{
    if (config->has_database && has_file(config, DATABASE_FILE))
        return fail(error, PROBLEM_SETUP,
                    "`database` is set, but %s still has an SQLite store."
                    " Move it with `okayd migrate`, or take it away.",
                    config->data_dir);
    if (!config->has_database && !has_file(config, DATABASE_FILE) &&
        has_file(config, MIGRATED_FILE))
        return fail(error, PROBLEM_SETUP,
                    "The store in %s was moved to PostgreSQL. Set `database`.", config->data_dir);
    return true;
}

static Store *prepare(const Config *config, GError **error)
{
    g_autoptr(Store) store = store_new();
    if (!make_folder(config, error) || !is_where_the_data_is(config, error) ||
        (!config->has_database && !take_lock(store, config, error)))
        return NULL;
    store->db = open_db(config, DB_WRITE, error);
    return store->db && schema_migrate(store->db, error) ? g_steal_pointer(&store) : NULL;
}

/* In one transaction, so that of nodes that start together only the first makes a key. */
static bool load_keys(Store *store, const Config *config, DbAccess access, GError **error)
{
    Db *db = store->db;
    g_autoptr(GError) refusal = NULL;
    db_begin(db, access);
    bool is_new = access == DB_WRITE && !keys_exist(db) && !db_has_failed(db);
    if (is_new && audit_head(db).seq)
        fail(&refusal, PROBLEM_SETUP, "The database is damaged: it has no signing key.");
    else
        store->keys = keys_new(config->data_dir, is_new, &refusal);
    if (store->keys && is_new)
        keys_add(store->keys, db, 0);
    if (store->keys)
        keys_load(store->keys, db, &refusal);
    if (!db_end(db, error))
        return false;
    if (!refusal)
        return true;
    g_propagate_error(error, g_steal_pointer(&refusal));
    return false;
}

Store *store_open(const Config *config, GError **error)
{
    g_autoptr(Store) store = prepare(config, error);
    return store && load_keys(store, config, DB_WRITE, error) &&
                   copy_settle(store->db, store->keys, error)
               ? g_steal_pointer(&store)
               : NULL;
}

Store *store_join(const Config *config, DbAccess access, GError **error)
{
    g_autoptr(Store) store = store_new();
    store->db = store_connect(config, access, error);
    return store->db && load_keys(store, config, DB_READ, error) ? g_steal_pointer(&store) : NULL;
}

void store_close(Store *store)
{
    g_clear_pointer(&store->db, db_close);
    g_clear_pointer(&store->keys, keys_free);
    if (store->lock >= 0)
        close(store->lock);
    g_free(store);
}

Db *store_connect(const Config *config, DbAccess access, GError **error)
{
    if (!config->has_database && !has_file(config, DATABASE_FILE)) {
        fail(error, PROBLEM_UNAVAILABLE, "There is no store in %s. `okayd serve` makes one.",
             config->data_dir);
        return NULL;
    }
    g_autoptr(Db) db = open_db(config, access, error);
    return db && schema_check(db, error) ? g_steal_pointer(&db) : NULL;
}

Keys *store_link_keys(const Config *config, GError **error)
{
    Keys *keys = keys_new(config->data_dir, false, NULL);
    if (keys)
        return keys;
    g_autoptr(Store) store = store_open(config, error);
    return store ? g_steal_pointer(&store->keys) : NULL;
}

bool store_migrate(const Config *config, Progress *progress, GError **error)
{
    if (!config->has_database)
        return fail(error, PROBLEM_SETUP,
                    "Set `database` in the configuration to where the store is to go.");
    if (!has_file(config, DATABASE_FILE))
        return fail(error, PROBLEM_SETUP, "There is no SQLite store in %s.", config->data_dir);
    g_autoptr(Store) old = store_new();
    if (!take_lock(old, config, error))
        return false;
    old->db = open_file(config, DB_WRITE, error);
    g_autoptr(Db) to =
        old->db && schema_migrate(old->db, error) ? open_db(config, DB_WRITE, error) : NULL;
    if (!to || !schema_migrate(to, error) || !copy_store(old->db, to, COPY_MOVED, progress, error))
        return false;

    g_clear_pointer(&old->db, db_close);
    g_autofree char *path = path_of(config, DATABASE_FILE);
    g_autofree char *aside = path_of(config, MIGRATED_FILE);
    return rename(path, aside) == 0 ||
           fail(error, PROBLEM_SETUP,
                "The store was moved, but %s could not be renamed: %s. Take it away.", path,
                g_strerror(errno));
}

static bool write_copy(Db *from, const char *path, Progress *progress, GError **error)
{
    g_autoptr(Db) to = db_open_file(path, DB_WRITE, error);
    /* Without a log, each page is written once, and reading the copy makes no files beside it. */
    if (to)
        db_script(to, "PRAGMA journal_mode = DELETE");
    return to && schema_migrate(to, error) && copy_store(from, to, COPY_OUTLIVED, progress, error);
}

bool store_back_up(const Config *config, const char *file, Progress *progress, GError **error)
{
    g_autoptr(Db) from = store_connect(config, DB_READ, error);
    if (!from)
        return false;
    int made = open(file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (made < 0)
        return fail(error, PROBLEM_SETUP, "Cannot create %s: %s.", file, g_strerror(errno));
    close(made);
    g_autofree char *path = g_canonicalize_filename(file, NULL);
    if (write_copy(from, path, progress, error))
        return true;
    unlink(file);
    return false;
}

bool store_restore(const Config *config, const char *file, Progress *progress, GError **error)
{
    if (!file) {
        g_autoptr(Store) joined = store_join(config, DB_WRITE, error);
        return joined && copy_mark_outlived(joined->db, error) &&
               copy_settle(joined->db, joined->keys, error);
    }
    g_autoptr(Store) backup = store_new();
    g_autofree char *path = g_canonicalize_filename(file, NULL);
    backup->db = db_open_file(path, DB_READ, error);
    if (!backup->db || !schema_check(backup->db, error) ||
        !load_keys(backup, config, DB_READ, error))
        return false;
    g_autoptr(Store) store = prepare(config, error);
    return store && copy_store(backup->db, store->db, COPY_OUTLIVED, progress, error) &&
           copy_settle(store->db, backup->keys, error);
}
