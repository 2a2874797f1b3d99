/* Schema 2: identities, masks that were added later, the clock, and sealed values. */
#include "store/migrations/migration.h"

#include "db/sealing.h"
#include "policy/mask.h"
#include "store/codec.h"

static const char sql[] =
    /* A running schema 1 node does not check the schema version, but it reads this table after
     * every write by another node. Renaming the table therefore stops that node. */
    "ALTER TABLE adoptions RENAME TO active_config;"

    /* See auth/identities.h and store_admin/config_history.c. */
    "CREATE TABLE identities (name TEXT PRIMARY KEY, since INTEGER NOT NULL, details TEXT)"
    " WITHOUT ROWID;"
    "CREATE TABLE added_masks (key BLOB PRIMARY KEY, seq INTEGER NOT NULL, mask TEXT NOT NULL,"
    " last_request INTEGER NOT NULL, policy TEXT NOT NULL);"

    "CREATE TABLE renamed_groups (name TEXT PRIMARY KEY, new_name TEXT NOT NULL) WITHOUT ROWID;"

    /* Each of these two tables has at most one row. See store/clock.h and
     * store_admin/rollback_guard.h. */
    "CREATE TABLE clock (id INTEGER PRIMARY KEY, latest INTEGER NOT NULL,"
    " trusted INTEGER NOT NULL, set_back INTEGER NOT NULL);"
    "INSERT INTO clock SELECT 1, 0, at, 0 FROM audit ORDER BY seq DESC LIMIT 1;"
    "CREATE TABLE origin (id INTEGER PRIMARY KEY, origin TEXT NOT NULL)";

enum { ROWS_PER_PAGE = 32 };

/* When in doubt, a value is sealed: returns true if the policy result has any mask, or if either
 * string cannot be parsed. */
static bool may_be_secret(Arena *arena, const char *policy_result_text, const char *text)
{
    PolicyResult policy_result;
    const Json *value = json_read_own(arena, text);
    if (!value || !codec_read_policy_result(arena, policy_result_text, &policy_result) ||
        policy_result.settings.mask_count)
        return true;
    g_auto(Masker) masker = masker_for_storage(&policy_result.settings);
    return masker_hides(&masker, "action", value);
}

/* Seals one page of the rows after `*request` and `*version`. Returns whether there were any
 * rows. */
static bool seal_versions(Db *db, RequestId *request, int64_t *version)
{
    g_autoptr(DbRows) rows =
        db_query(db,
                 "SELECT request, version, terms, body, edits, checkpoint FROM versions"
                 " WHERE (request, version) > (?1, ?2) AND body IS NOT NULL"
                 " ORDER BY request, version LIMIT ?3",
                 db_int(*request), db_int(*version), db_int(ROWS_PER_PAGE));
    bool has_any = false;
    for (; rows_next(rows); has_any = true) {
        g_autoptr(Arena) arena = arena_new();
        *request = rows_int(rows, 0);
        *version = rows_int(rows, 1);
        const char *body = arena_text(arena, rows_text(rows, 3));
        const char *edits = rows_text(rows, 4);
        const char *checkpoint = rows_text(rows, 5);
        bool is_secret = may_be_secret(arena, rows_text(rows, 2), body);
        if (is_secret || checkpoint)
            db_run(db,
                   "UPDATE versions SET body = ?3, edits = ?4, checkpoint = ?5"
                   " WHERE request = ?1 AND version = ?2",
                   db_int(*request), db_int(*version),
                   db_text(sealing_write(db, arena, body, is_secret)),
                   db_text(sealing_write(db, arena, edits, true)),
                   db_text(sealing_write(db, arena, checkpoint, true)));
    }
    return has_any;
}

/* Like seal_versions(), for the audit entries that can contain a request's values. */
static bool seal_entries(Db *db, int64_t *seq)
{
    g_autoptr(DbRows) rows =
        db_query(db,
                 "SELECT seq, payload, (SELECT terms FROM versions WHERE request = a.request"
                 " ORDER BY version DESC LIMIT 1) FROM audit a"
                 " WHERE seq > ?1 AND type IN ('edited', 'executed') AND payload IS NOT NULL"
                 " ORDER BY seq LIMIT ?2",
                 db_int(*seq), db_int(ROWS_PER_PAGE));
    bool has_any = false;
    for (; rows_next(rows); has_any = true) {
        g_autoptr(Arena) arena = arena_new();
        *seq = rows_int(rows, 0);
        if (may_be_secret(arena, rows_text(rows, 2), rows_text(rows, 1)))
            db_run(db, "UPDATE audit SET payload = ?2 WHERE seq = ?1", db_int(*seq),
                   db_text(sealing_write(db, arena, rows_text(rows, 1), true)));
    }
    return has_any;
}

static void seal_secrets(Db *db)
{
    RequestId request = 0;
    for (int64_t version = 0; seal_versions(db, &request, &version);)
        continue;
    for (int64_t seq = 0; seal_entries(db, &seq);)
        continue;
}

const Migration migration_2 = {
    sql, .postgres_sql = "ALTER INDEX adoptions_pkey RENAME TO active_config_pkey",
    .convert = seal_secrets,
    .tables = NAMES("requests", "versions", "remarks", "agents", "sessions", "watches", "marks",
                    "audit", "configurations", "active_config", "restorations", "outbox",
                    "postings", "codes", "repliers", "seen", "sign_ins", "signing_keys", "review",
                    "identities", "added_masks", "renamed_groups", "clock")};
