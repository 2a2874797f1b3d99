#include "store_admin/copy.h"

#include "store/migrations/schema.h"
#include "store_admin/rollback_guard.h"
#include "util/problem.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { PROGRESS_INTERVAL = 20000 };

typedef struct {
    Db *from;
    Db *to;
    Progress *progress;
    int64_t done;
    int64_t total;
} CopyProgress;

static const char *statement_for(const char *start, const char *table)
{
    g_autofree char *sql = g_strconcat(start, table, NULL);
    return g_intern_string(sql);
}

static const char *insert_for(const char *table, guint columns)
{
    g_autoptr(GString) rest = g_string_new(table);
    for (guint i = 1; i <= columns; i++)
        g_string_append_printf(rest, "%s?%u", i == 1 ? " VALUES (" : ", ", i);
    return statement_for("INSERT INTO ", g_string_append_c(rest, ')')->str);
}

static void copy_table(CopyProgress *copying, const char *table)
{
    g_autoptr(DbRows) rows =
        db_scan_with(copying->from, statement_for("SELECT * FROM ", table), NULL);
    g_autoptr(GArray) values = g_array_new(TRUE, TRUE, sizeof(DbValue));
    const char *insert = NULL;
    while (!db_has_failed(copying->to) && rows_next(rows)) {
        g_array_set_size(values, 0);
        for (DbValue value; (value = rows_value(rows, (int)values->len)).type != DB_END;)
            g_array_append_val(values, value);
        insert = insert ? insert : insert_for(table, values->len);
        db_run_with(copying->to, insert, &g_array_index(values, DbValue, 0));
        if (++copying->done % PROGRESS_INTERVAL == 0 && copying->progress)
            copying->progress(copying->done, copying->total);
    }
}

bool copy_store(Db *from, Db *to, int version, CopyKind kind, Progress *progress, GError **error)
{
    CopyProgress copying = {from, to, progress, 0, 0};
    db_begin(to, DB_WRITE);
    db_allow_long_transaction(to);
    if (keys_exist(to))
        return db_end(to, error) &&
               fail(error, PROBLEM_SETUP,
                    "The destination already holds a store. It must be new:"
                    " an empty PostgreSQL database, or a data_dir with only master.key.");
    db_begin(from, DB_READ);
    db_allow_long_transaction(from);
    FOR_EACH_NAME(table, progress ? schema_tables(version) : NULL)
        copying.total += db_number_with(from, statement_for("SELECT count(*) FROM ", table), NULL);
    FOR_EACH_NAME(table, schema_tables(version))
        copy_table(&copying, table);
    if (kind == COPY_BACKUP)
        rollback_declare(to);
    if (db_end(from, error))
        return db_end(to, error);
    db_abandon(to);
    return false;
}

static bool fill_file(Db *from, int version, const char *path, Progress *progress, GError **error)
{
    g_autoptr(Db) to = db_open_file(path, DB_WRITE, error);
    /* Without a write-ahead log, each page is written once, and reading the copy creates no extra
     * files. */
    if (to)
        db_script(to, "PRAGMA journal_mode = DELETE");
    return to && schema_migrate(to, version, error) &&
           copy_store(from, to, version, COPY_BACKUP, progress, error);
}

bool copy_to_file(Db *from, int version, const char *file, Progress *progress, GError **error)
{
    int descriptor = open(file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0)
        return fail(error, PROBLEM_SETUP, "Cannot create %s: %s.", file, g_strerror(errno));
    close(descriptor);
    g_autofree char *path = g_canonicalize_filename(file, NULL);
    if (fill_file(from, version, path, progress, error))
        return true;
    unlink(file);
    return false;
}
