/* The thin driver under the store: one connection, to SQLite or PostgreSQL, used by one thread at a
 * time. SQL is written once, in what the two have in common.
 *
 * The first failure sticks: after it nothing runs and no query finds a row, until db_end() reports
 * it. So store code reads straight through, and whatever it worked out meanwhile is thrown away
 * with the transaction. Statements that return nothing are sent along with the next one that does,
 * so a failure may show later than where it arose. */
#pragma once

#include "util/digest.h"
#include "util/instant.h"

typedef struct Db Db;
typedef struct DbRows DbRows;

/* Told now and then how far a long job has come. */
typedef void Progress(int64_t done, int64_t total);

typedef enum { DB_READ, DB_WRITE } DbAccess;
typedef enum { DB_END, DB_UNTYPED, DB_INT, DB_TEXT, DB_BYTES } DbType;

typedef struct {
    DbType type;
    bool is_null;
    int64_t number; /* Or the number of bytes. */
    const void *bytes;
} DbValue;

DbValue db_int(int64_t number);
DbValue db_int_if(bool is_set, int64_t number);
DbValue db_nonzero(int64_t number);  /* 0 is NULL. */
DbValue db_text(const char *text);   /* NULL is NULL. */
DbValue db_key(const IndexKey *key); /* NULL, or one that is not set, is NULL. */
DbValue db_bytes(const void *bytes, size_t length);

/* DB_WRITE creates the file if need be, and a commit returns only once it is on disk. The path ""
 * is a scratch file, which goes when it is closed. */
Db *db_open_file(const char *path, DbAccess access, GError **error);

/* The same, for the file that a service runs on. Its writers and checkpoints take turns across
 * processes, and some disk space is kept in reserve for db_use_reserve(). */
Db *db_open_live_file(const char *path, DbAccess access, GError **error);
/* PostgreSQL. A connection that is lost is made again by the next transaction. */
Db *db_connect(const char *url, GError **error);
void db_close(Db *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Db, db_close)

/* Whether other nodes may be serving from it. */
bool db_is_shared(const Db *db);

/* Names the PostgreSQL cluster, timeline and database of the current connection. NULL for SQLite.
 */
const char *db_origin(const Db *db);

/* All reading and writing happens between these. One transaction writes at a time, across all
 * processes; one that only reads sees one moment, and holds nobody up. db_end() commits; or, if
 * anything failed, it rolls back and fails with PROBLEM_UNAVAILABLE. */
void db_begin(Db *db, DbAccess access);
bool db_end(Db *db, GError **error);
void db_abandon(Db *db); /* Ends it by rolling back. */
bool db_has_failed(const Db *db);
void db_note_failure(Db *db, const char *why); /* Only the first is kept. */

/* After db_end() failed: whether it was the commit itself, which may then have taken effect. */
bool db_commit_is_uncertain(const Db *db);

/* As of db_begin(): the database's clock; and, for a writer, whether another connection may have
 * written since this one last did. */
Instant db_now(const Db *db);
bool db_others_wrote(const Db *db);

/* Lets a long reader move on to a later moment, so that the database can tidy up behind it. No rows
 * may be open. */
void db_refresh_snapshot(Db *db);

/* This writing transaction may take long, and is not to be taken for a frozen node's. */
void db_allow_long_transaction(Db *db);

/* Call it before db_begin(). That one transaction may use the space that is kept for a full disk.
 */
void db_use_reserve(Db *db);

/* Fails this writing transaction unless there is disk space for ordinary work. */
void db_check_space(Db *db);

/* Runs several statements, without parameters. Tables are defined in SQLite's types. */
void db_script(Db *db, const char *sql);

/* Below, `sql` lasts as long as the process, is prepared once, and has parameters ?1, ?2 and so on.
 * `values` may be NULL. */
#define DB_VALUES(...) ((const DbValue[]){__VA_ARGS__, {DB_END, false, 0, NULL}})
#define db_run(db, sql, ...) db_run_with(db, sql, DB_VALUES(__VA_ARGS__))
#define db_changes(db, sql, ...) db_changes_with(db, sql, DB_VALUES(__VA_ARGS__))
#define db_number(db, sql, ...) db_number_with(db, sql, DB_VALUES(__VA_ARGS__))
#define db_number_async(db, answer, sql, ...) \
    db_number_async_with(db, answer, sql, DB_VALUES(__VA_ARGS__))
#define db_query(db, sql, ...) db_query_with(db, sql, DB_VALUES(__VA_ARGS__))
#define db_scan(db, sql, ...) db_scan_with(db, sql, DB_VALUES(__VA_ARGS__))

void db_run_with(Db *db, const char *sql, const DbValue *values);

/* The same, but it waits to say how many rows it changed. */
int64_t db_changes_with(Db *db, const char *sql, const DbValue *values);

/* The first column of the first row; 0 if there is none or it is NULL. */
int64_t db_number_with(Db *db, const char *sql, const DbValue *values);

/* The same, but `answer` is only sure to be set after db_wait(), so many share one round trip. */
void db_number_async_with(Db *db, int64_t *answer, const char *sql, const DbValue *values);
void db_wait(Db *db);

/* db_query() is for a few rows. db_scan() is for any number, which are fetched as they are read,
 * and needs a transaction. The same `sql` cannot be run again until its rows are closed. */
DbRows *db_query_with(Db *db, const char *sql, const DbValue *values);
DbRows *db_scan_with(Db *db, const char *sql, const DbValue *values);
bool rows_next(DbRows *rows);
void rows_close(DbRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DbRows, rows_close)

/* Texts and bytes are valid until the next row. */
int64_t rows_int(DbRows *rows, int column); /* 0 for NULL. */
const char *rows_text(DbRows *rows, int column);
DbValue rows_value(DbRows *rows, int column); /* DB_END after the last column. */

/* The first column of every row, as an array of int64_t. Closes the rows. */
GArray *rows_numbers(DbRows *rows);

/* Copies exactly `size` bytes. Else zeroes them and returns false. */
bool rows_bytes(DbRows *rows, int column, void *bytes, size_t size);

/* Outside a transaction: removes what was deleted from the database's files, as far as it can.
 * Fails if a reader is still in the way after `timeout`. */
bool db_scrub(Db *db, Duration timeout, GError **error);

/* Outside a transaction: rewrites an SQLite file, so that no part of an old row remains in it. */
bool db_compact(Db *db, GError **error);

/* On a shared database, outside a transaction: waits until another process commits a write.
 * Returns false if none did within `timeout`. */
bool db_wait_for_commit(Db *db, Duration timeout);
