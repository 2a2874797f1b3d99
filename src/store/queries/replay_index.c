#include "store/queries/replay_index.h"

#define ADD "INSERT INTO recent_values VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)"

struct ReplayIndex {
    Db *db;
    int64_t added;
    bool has_erased;
};

ReplayIndex *replay_index_new(GError **error)
{
    Db *db = db_open_file("", DB_WRITE, error);
    if (!db)
        return NULL;
    db_script(
        db,
        "PRAGMA journal_mode = OFF; PRAGMA cache_size = -16000;"
        "CREATE TABLE recent_values (index_id INTEGER, loose BLOB, at INTEGER, serial INTEGER, "
        "exact BLOB,"
        " since INTEGER, until INTEGER, PRIMARY KEY (index_id, loose, at, serial)) WITHOUT ROWID");
    db_begin(db, DB_WRITE);
    return g_memdup2(&(ReplayIndex){.db = db}, sizeof(ReplayIndex));
}

bool replay_index_close(ReplayIndex *hindsight, GError **error)
{
    g_autoptr(Db) db = hindsight->db;
    g_free(hindsight);
    return db_end(db, error);
}

static DbValue number_of(const RecentIndex *watch)
{
    return db_int((intptr_t)watch);
}

void replay_index_add(ReplayIndex *hindsight, const Config *config, const Request *version,
                      Instant until)
{
    for (guint i = 0; i < config->watches->len; i++) {
        const RecentIndex *watch = config->watches->pdata[i];
        RecentKeys keys;
        if (recent_keys(watch, version->submission, &keys))
            db_run(hindsight->db, ADD, number_of(watch), db_key(&keys.loose),
                   db_int(version->created_at), db_int(++hindsight->added), db_key(&keys.exact),
                   db_int(version->policy_result.judged_at), db_int(until));
    }
}

void replay_index_add_erased(ReplayIndex *hindsight, const Config *config, Db *store)
{
    for (guint i = 0; !hindsight->has_erased && i < config->watches->len; i++) {
        const RecentIndex *watch = config->watches->pdata[i];
        g_autoptr(DbRows) rows =
            db_scan(store,
                    "SELECT loose, at, exact FROM recent_values WHERE index_id = (SELECT id FROM "
                    "recent_indexes"
                    " WHERE types = ?1 AND path = ?2)"
                    " AND (SELECT erased_at FROM requests WHERE id = request) IS NOT NULL",
                    db_text(watch->types), db_text(watch->path));
        while (rows_next(rows))
            db_run(hindsight->db, ADD, number_of(watch), rows_value(rows, 0), rows_value(rows, 1),
                   db_int(++hindsight->added), rows_value(rows, 2), rows_value(rows, 1),
                   db_int(NEVER));
    }
    hindsight->has_erased = true;
}

void replay_index_answer(ReplayIndex *hindsight, Facts *facts)
{
    FOR_EACH(fact, facts->recent, facts->recent_count) {
        const Condition *condition = fact->condition;
        g_autoptr(DbRows) rows = db_query(
            hindsight->db,
            "SELECT exact = ?3 FROM recent_values"
            " WHERE index_id = ?1 AND loose = ?2 AND at > ?4 AND since <= ?5 AND until > ?5",
            number_of(condition->watch), db_key(&fact->keys.loose), db_key(&fact->keys.exact),
            db_int(facts->as_of - condition->within), db_int(facts->as_of));
        while (fact->exact_count < condition->count_up_to && rows_next(rows)) {
            fact->loose_count += fact->loose_count < condition->count_up_to;
            fact->exact_count += (int)rows_int(rows, 0);
        }
    }
}
