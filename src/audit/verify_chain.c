#include "audit/verify.h"

#include "db/sealing.h"

#include <string.h>

#define SEQ "%" G_GINT64_FORMAT
enum { ROWS_A_BREATH = 4000 };

typedef struct {
    Db *db;
    VerifyResult verdict;
    const AuditHead *kept; /* The next to be reached, and the end of them. */
    const AuditHead *kept_end;
    int64_t vouched_to; /* The last kept head that matched. */
} ChainScan;

static bool has_digest(const char *text, const Digest *expected)
{
    Digest found = text ? digest_of(text, strlen(text)) : (Digest){0};
    return text && digest_equal(&found, expected);
}

static bool is_of(const StoredEntry *entry, AuditEntryType type)
{
    return g_str_equal(entry->type, entry_type_names[type]);
}

/* After an entry's own columns comes what it stands on: the entry that erased it, or the
 * configuration or the version that it cites. */
static DbRows *scan_entries(Db *db, int64_t after)
{
    return db_scan(
        db,
        "SELECT " AUDIT_COLUMNS ", CASE"
        " WHEN payload IS NULL THEN (SELECT min(type) FROM audit"
        "  WHERE request = a.request AND seq > a.seq AND type = 'erased')"
        " WHEN type = 'configuration' THEN (SELECT record FROM configurations"
        " WHERE digest = a.config)"
        " WHEN type IN ('submitted', 'edited') THEN (SELECT body FROM versions"
        " WHERE request = a.request"
        "  AND version = CASE a.type WHEN 'submitted' THEN 1 ELSE (SELECT count(*) + 1 FROM audit"
        "   WHERE request = a.request AND seq <= a.seq AND type = 'edited') END"
        "  AND EXISTS (SELECT 1 FROM requests WHERE id = a.request))"
        " END FROM audit a WHERE seq > ?1 ORDER BY seq",
        db_int(after));
}

static const char *check_grounds(const StoredEntry *entry, const char *grounds)
{
    if (!entry->payload)
        return grounds ? NULL : "its payload was removed, but not by erasure";
    Digest digest = audit_hash_payload(entry);
    if (!digest_equal(&digest, &entry->payload_digest))
        return "its payload was changed";
    if (is_of(entry, ENTRY_CONFIGURATION) && !has_digest(grounds, &entry->config))
        return "the configuration that it cites is missing or was changed";
    if (!is_of(entry, ENTRY_SUBMITTED) && !is_of(entry, ENTRY_EDITED))
        return NULL;
    g_autoptr(Arena) arena = arena_new();
    const char *cited = json_get_text(json_read_own(arena, entry->payload), "body_hash");
    return cited && digest_parse(cited, &digest) && has_digest(grounds, &digest)
               ? NULL
               : "the request that it records is missing or was changed";
}

static const char *check_entry(const StoredEntry *entry, const AuditHead *head, const char *grounds)
{
    if (entry->seq != head->seq + 1)
        return "it is missing";
    Digest hash = audit_hash(entry, &head->hash);
    if (entry->format != AUDIT_FORMAT || !entry->type || !digest_equal(&hash, &entry->hash))
        return "it was changed, or does not follow the entry before it";
    return check_grounds(entry, grounds);
}

static void take_entry(ChainScan *walk, DbRows *row)
{
    VerifyResult *verdict = &walk->verdict;
    g_autoptr(Arena) arena = arena_new();
    StoredEntry entry = audit_read(row, arena);
    const char *fault =
        check_entry(&entry, &verdict->head, sealing_read(row, AUDIT_COLUMN_COUNT, arena));
    if (fault) {
        verdict->fault = g_strdup_printf("entry " SEQ ": %s", verdict->head.seq + 1, fault);
        return;
    }
    for (; walk->kept != walk->kept_end && walk->kept->seq == entry.seq; walk->kept++) {
        if (!digest_equal(&walk->kept->hash, &entry.hash)) {
            verdict->fault = g_strdup_printf(
                "entry " SEQ ": it is not the head that was kept. The log was rewritten from some "
                "entry between " SEQ " and this one",
                entry.seq, walk->vouched_to + 1);
            return;
        }
        walk->vouched_to = entry.seq;
    }
    verdict->head = (AuditHead){entry.seq, entry.hash, entry.config};
}

/* Does a short stretch, and returns whether more is left. */
static bool walk_entries(ChainScan *walk)
{
    g_autoptr(DbRows) rows = scan_entries(walk->db, walk->verdict.head.seq);
    for (int count = 0; count < ROWS_A_BREATH; count++) {
        if (walk->verdict.fault || !rows_next(rows))
            return false;
        take_entry(walk, rows);
    }
    return true;
}

VerifyResult verify_chain(Db *db, const GArray *kept, Progress *progress)
{
    ChainScan walk = {.db = db};
    if (kept && kept->len) {
        walk.kept = &g_array_index(kept, AuditHead, 0);
        walk.kept_end = walk.kept + kept->len;
    }
    int64_t total = audit_head(db).seq;
    for (; walk_entries(&walk); db_refresh_snapshot(db))
        if (progress)
            progress(walk.verdict.head.seq, total);
    if (!walk.verdict.fault && walk.kept != walk.kept_end)
        walk.verdict.fault =
            g_strdup_printf("entry " SEQ ": it is missing. The log was cut, since a head of " SEQ
                            " entries was kept",
                            walk.verdict.head.seq + 1, walk.kept_end[-1].seq);
    return walk.verdict;
}
