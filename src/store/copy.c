#include "store/copy.h"

#include "base/log.h"
#include "base/problem.h"
#include "store/schema.h"

enum { PROGRESS_EVERY = 20000 };

typedef struct {
    Db *from;
    Db *to;
    Progress *progress;
    int64_t done;
    int64_t total;
} Copying;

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

static void copy_table(Copying *copying, const char *table)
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
        if (++copying->done % PROGRESS_EVERY == 0 && copying->progress)
            copying->progress(copying->done, copying->total);
    }
}

/* 0 stands for a restoration that has yet to be settled. */
static void mark_outlived(Db *db)
{
    db_run_with(db, "INSERT INTO restorations (at) VALUES (0) ON CONFLICT DO NOTHING", NULL);
}

bool copy_store(Db *from, Db *to, CopyKind kind, Progress *progress, GError **error)
{
    Copying copying = {from, to, progress, 0, 0};
    db_begin(to, DB_WRITE);
    db_take_time(to);
    if (keys_exist(to))
        return db_end(to, error) &&
               fail(error, PROBLEM_SETUP,
                    "The database that it is to go to already holds a store. It must be a new one:"
                    " an empty PostgreSQL database, or a data_dir with only master.key.");
    db_begin(from, DB_READ);
    db_take_time(from);
    FOR_EACH_NAME(table, progress ? schema_tables : NULL)
        copying.total += db_number_with(from, statement_for("SELECT count(*) FROM ", table), NULL);
    FOR_EACH_NAME(table, schema_tables)
        copy_table(&copying, table);
    if (kind == COPY_OUTLIVED)
        mark_outlived(to);
    if (db_end(from, error))
        return db_end(to, error);
    db_abandon(to);
    return false;
}

bool copy_mark_outlived(Db *db, GError **error)
{
    db_begin(db, DB_WRITE);
    mark_outlived(db);
    return db_end(db, error);
}

bool copy_settle(Db *db, Keys *keys, GError **error)
{
    db_begin(db, DB_WRITE);
    if (!db_changes_with(db, "DELETE FROM restorations WHERE at = 0", NULL))
        return db_end(db, error);

    /* By the requests' own times, whatever the clock says now. */
    Instant last = db_number_with(db, "SELECT max(closed_at) FROM requests", NULL);
    db_run(db, "INSERT INTO restorations (at) VALUES (?1) ON CONFLICT DO NOTHING",
           db_int(MAX(last, 1)));
    /* Tokens that were spent; sign-ins that were ended; texts that will be read again. */
    keys_retire(db);
    keys_add(keys, db, 0);
    db_run_with(db, "DELETE FROM sign_ins WHERE true", NULL);
    db_run_with(db, "UPDATE codes SET locked = 1 WHERE locked = 0", NULL);
    AuditHead head = audit_head(db);
    audit_append_outcome(db, &head, db_now(db), ENTRY_RESTORED, (Caller){CALLER_NOBODY, NULL},
                         "permissions_voided");
    keys_load(keys, db, NULL);
    if (!db_end(db, error))
        return false;
    log_warning("This store came from a backup. Permissions, reply codes and sign-ins from before "
                "are void.");
    return true;
}
