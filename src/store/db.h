/* The thin driver under the store: one connection, used by one thread at a time.
 *
 * The first failure sticks: after it nothing runs and no query finds a row, until db_end() reports
 * it. So store code reads straight through, and whatever it worked out meanwhile is thrown away
 * with the transaction. */
#pragma once

#include "base/digest.h"

typedef struct Db Db;
typedef struct DbRows DbRows;

typedef enum { DB_READ, DB_WRITE } DbAccess;

typedef struct {
    enum { DB_END, DB_NULL, DB_INT, DB_TEXT, DB_BYTES } type;
    int64_t number; /* Or the number of bytes. */
    const void *bytes;
} DbValue;

DbValue db_int(int64_t number);
DbValue db_nonzero(int64_t number);  /* 0 is NULL. */
DbValue db_text(const char *text);   /* NULL is NULL. */
DbValue db_key(const IndexKey *key); /* One that is not set is NULL. */
DbValue db_bytes(const void *bytes, size_t length);

/* DB_WRITE creates the file if need be, and a commit returns only once it is on disk. */
Db *db_open(const char *path, DbAccess access, GError **error);
void db_close(Db *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Db, db_close)

/* All reading and writing happens between these. db_end() commits; or, if anything failed, it rolls
 * back and fails with PROBLEM_UNAVAILABLE. */
void db_begin(Db *db);
bool db_end(Db *db, GError **error);
bool db_has_failed(const Db *db);

/* Runs several statements, without parameters. */
void db_script(Db *db, const char *sql);

/* `sql` is a string constant, prepared once, with parameters ?1, ?2 and so on. */
#define db_run(db, sql, ...) db_run_with(db, sql, (const DbValue[]){__VA_ARGS__, {DB_END, 0, NULL}})
#define db_query(db, sql, ...) \
    db_query_with(db, sql, (const DbValue[]){__VA_ARGS__, {DB_END, 0, NULL}})
#define db_number(db, sql, ...) \
    db_number_with(db, sql, (const DbValue[]){__VA_ARGS__, {DB_END, 0, NULL}})

/* Returns how many rows it changed. `values` may be NULL, here and below. */
int db_run_with(Db *db, const char *sql, const DbValue *values);

/* The first column of the first row; 0 if there is none or it is NULL. */
int64_t db_number_with(Db *db, const char *sql, const DbValue *values);

/* The same `sql` cannot be run again until its rows are closed. */
DbRows *db_query_with(Db *db, const char *sql, const DbValue *values);
bool rows_next(DbRows *rows);
void rows_close(DbRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DbRows, rows_close)

int64_t rows_int(DbRows *rows, int column);      /* 0 for NULL. */
const char *rows_text(DbRows *rows, int column); /* Valid until the next row. */

/* Copies exactly `size` bytes. Else zeroes them and returns false. */
bool rows_bytes(DbRows *rows, int column, void *bytes, size_t size);
