#include "store/hindsight.h"

#include "store/db.h"

struct Hindsight {
    Db *db;
    int64_t added;
};

Hindsight *hindsight_new(GError **error)
{
    Db *db = db_open_file("", DB_WRITE, error);
    if (!db)
        return NULL;
    db_script(
        db, "PRAGMA journal_mode = OFF; PRAGMA cache_size = -16000;"
            "CREATE TABLE marks (watch INTEGER, loose BLOB, at INTEGER, serial INTEGER, exact BLOB,"
            " since INTEGER, until INTEGER, PRIMARY KEY (watch, loose, at, serial)) WITHOUT ROWID");
    db_begin(db, DB_WRITE);
    return g_memdup2(&(Hindsight){.db = db}, sizeof(Hindsight));
}

bool hindsight_close(Hindsight *hindsight, GError **error)
{
    g_autoptr(Db) db = hindsight->db;
    g_free(hindsight);
    return db_end(db, error);
}

static DbValue number_of(const Watch *watch)
{
    return db_int((intptr_t)watch);
}

void hindsight_add(Hindsight *hindsight, const Config *config, const Request *version,
                   Instant until)
{
    for (guint i = 0; i < config->watches->len; i++) {
        const Watch *watch = config->watches->pdata[i];
        WatchKeys keys;
        if (watch_keys(watch, version->submission, &keys))
            db_run(hindsight->db, "INSERT INTO marks VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
                   number_of(watch), db_key(&keys.loose), db_int(version->created_at),
                   db_int(++hindsight->added), db_key(&keys.exact),
                   db_int(version->terms.judged_at), db_int(until));
    }
}

void hindsight_answer(Hindsight *hindsight, Facts *facts)
{
    FOR_EACH(fact, facts->recent, facts->recent_count) {
        const Condition *condition = fact->condition;
        g_autoptr(DbRows) rows = db_query(
            hindsight->db,
            "SELECT exact = ?3 FROM marks WHERE watch = ?1 AND loose = ?2 AND at > ?4 AND since <= "
            "?5 AND until > ?5",
            number_of(condition->watch), db_key(&fact->keys.loose), db_key(&fact->keys.exact),
            db_int(facts->as_of - condition->within), db_int(facts->as_of));
        while (fact->exact_count < condition->count_up_to && rows_next(rows)) {
            fact->loose_count += fact->loose_count < condition->count_up_to;
            fact->exact_count += (int)rows_int(rows, 0);
        }
    }
}
