#include "store/db.h"

#include "base/problem.h"

#include <sqlite3.h>
#include <string.h>

enum { BUSY_TIMEOUT_MS = 2000 };

struct Db {
    sqlite3 *connection;
    DbAccess access;
    GHashTable *prepared; /* DbRows, by the address of their SQL. */
    char *failure;
};

struct DbRows {
    Db *db;
    sqlite3_stmt *statement; /* NULL if it could not be prepared. */
};

DbValue db_int(int64_t number)
{
    return (DbValue){DB_INT, number, NULL};
}

DbValue db_nonzero(int64_t number)
{
    return (DbValue){number ? DB_INT : DB_NULL, number, NULL};
}

DbValue db_text(const char *text)
{
    return (DbValue){text ? DB_TEXT : DB_NULL, -1, text};
}

DbValue db_bytes(const void *bytes, size_t length)
{
    return (DbValue){DB_BYTES, (int64_t)length, bytes};
}

DbValue db_key(const IndexKey *key)
{
    return index_key_is_set(key) ? db_bytes(key->bytes, sizeof key->bytes) : db_text(NULL);
}

static bool check(Db *db, int code)
{
    if (code != SQLITE_OK && code != SQLITE_ROW && code != SQLITE_DONE && !db->failure)
        db->failure = g_strdup(sqlite3_errmsg(db->connection));
    return !db->failure;
}

static void free_rows(void *data)
{
    DbRows *rows = data;
    sqlite3_finalize(rows->statement);
    g_free(rows);
}

Db *db_open(const char *path, DbAccess access, GError **error)
{
    /* Counting memory takes a lock on every allocation. This has no effect after the first open. */
    static gsize configured;
    if (g_once_init_enter(&configured)) {
        sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
        g_once_init_leave(&configured, 1);
    }
    g_autoptr(Db) db = g_new0(Db, 1);
    db->access = access;
    db->prepared = g_hash_table_new_full(NULL, NULL, NULL, free_rows);
    int flags =
        access == DB_WRITE ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
    if (check(db, sqlite3_open_v2(path, &db->connection, flags | SQLITE_OPEN_NOMUTEX, NULL)))
        sqlite3_busy_timeout(db->connection, BUSY_TIMEOUT_MS);
    if (access == DB_WRITE)
        db_script(db, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                      "PRAGMA journal_size_limit = 16777216; PRAGMA temp_store = MEMORY");
    if (!db->failure)
        return g_steal_pointer(&db);
    fail(error, PROBLEM_UNAVAILABLE, "Cannot open %s: %s.", path, db->failure);
    return NULL;
}

void db_close(Db *db)
{
    g_hash_table_unref(db->prepared);
    sqlite3_close(db->connection);
    g_free(db->failure);
    g_free(db);
}

void db_begin(Db *db)
{
    db_run_with(db, db->access == DB_WRITE ? "BEGIN IMMEDIATE" : "BEGIN", NULL);
}

bool db_end(Db *db, GError **error)
{
    db_run_with(db, "COMMIT", NULL);
    if (!db->failure)
        return true;
    if (!sqlite3_get_autocommit(db->connection))
        sqlite3_exec(db->connection, "ROLLBACK", NULL, NULL, NULL);
    fail(error, PROBLEM_UNAVAILABLE, "The store failed: %s.", db->failure);
    g_clear_pointer(&db->failure, g_free);
    return false;
}

bool db_has_failed(const Db *db)
{
    return db->failure;
}

void db_script(Db *db, const char *sql)
{
    if (!db->failure)
        check(db, sqlite3_exec(db->connection, sql, NULL, NULL, NULL));
}

static int bind_value(sqlite3_stmt *statement, int index, const DbValue *value,
                      sqlite3_destructor_type keep)
{
    switch (value->type) {
    case DB_INT:
        return sqlite3_bind_int64(statement, index, value->number);
    case DB_TEXT:
        return sqlite3_bind_text(statement, index, value->bytes, -1, keep);
    case DB_BYTES:
        return sqlite3_bind_blob64(statement, index, value->bytes, (uint64_t)value->number, keep);
    case DB_END:
    case DB_NULL:
        break;
    }
    return sqlite3_bind_null(statement, index);
}

static DbRows *prepare(Db *db, const char *sql, const DbValue *values, sqlite3_destructor_type keep)
{
    DbRows *rows = g_hash_table_lookup(db->prepared, sql);
    if (!rows) {
        rows = g_new0(DbRows, 1);
        rows->db = db;
        g_hash_table_insert(db->prepared, (void *)sql, rows);
    }
    if (!rows->statement && !db->failure)
        check(db, sqlite3_prepare_v3(db->connection, sql, -1, SQLITE_PREPARE_PERSISTENT,
                                     &rows->statement, NULL));
    for (int i = 0; values && values[i].type != DB_END && !db->failure; i++)
        check(db, bind_value(rows->statement, i + 1, &values[i], keep));
    return rows;
}

int db_run_with(Db *db, const char *sql, const DbValue *values)
{
    g_autoptr(DbRows) rows = prepare(db, sql, values, SQLITE_STATIC);
    rows_next(rows);
    return db->failure ? 0 : sqlite3_changes(db->connection);
}

int64_t db_number_with(Db *db, const char *sql, const DbValue *values)
{
    g_autoptr(DbRows) rows = prepare(db, sql, values, SQLITE_STATIC);
    return rows_next(rows) ? rows_int(rows, 0) : 0;
}

DbRows *db_query_with(Db *db, const char *sql, const DbValue *values)
{
    /* The rows are read after the caller's values have gone. */
    return prepare(db, sql, values, SQLITE_TRANSIENT); // NOLINT(performance-no-int-to-ptr)
}

bool rows_next(DbRows *rows)
{
    if (rows->db->failure)
        return false;
    int code = sqlite3_step(rows->statement);
    return check(rows->db, code) && code == SQLITE_ROW;
}

void rows_close(DbRows *rows)
{
    sqlite3_reset(rows->statement);
}

int64_t rows_int(DbRows *rows, int column)
{
    return sqlite3_column_int64(rows->statement, column);
}

const char *rows_text(DbRows *rows, int column)
{
    return (const char *)sqlite3_column_text(rows->statement, column);
}

bool rows_bytes(DbRows *rows, int column, void *bytes, size_t size)
{
    const void *stored = sqlite3_column_blob(rows->statement, column);
    bool fits = stored && (size_t)sqlite3_column_bytes(rows->statement, column) == size;
    if (fits)
        memcpy(bytes, stored, size);
    else
        memset(bytes, 0, size);
    return fits;
}
