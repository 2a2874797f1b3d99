#include "store/audit.h"

#include "base/json_write.h"

#include <sodium.h>
#include <string.h>

enum { FORMAT = 1, PROGRESS_EVERY = 20000 };

typedef struct {
    uint8_t bytes[16];
} Salt;

/* What an entry's hash covers. */
typedef struct {
    int64_t seq;
    Instant at;
    const char *type;
    const char *event;
    RequestId request;
    const char *actor;
    Digest config;
    Digest payload;
} Link;

/* The members are in canonical order. */
static Digest hash_link(const Link *link, const Digest *previous)
{
    g_autoptr(GString) out = g_string_sized_new(500);
    json_open_object(out, NULL);
    json_put_text(out, "actor", link->actor);
    json_put_int(out, "at", link->at);
    json_put_text(out, "config", digest_text(&link->config).text);
    json_put_text(out, "event", link->event);
    json_put_int(out, "format", FORMAT);
    json_put_text(out, "payload", digest_text(&link->payload).text);
    json_put_text(out, "previous", digest_text(previous).text);
    request_id_put(out, "request", link->request);
    json_put_int(out, "seq", link->seq);
    json_put_text(out, "type", link->type);
    json_close_object(out);
    return digest_of(out->str, out->len);
}

/* Salted, so that an erased payload cannot be guessed from its digest. */
static Digest hash_payload(const Salt *salt, const char *payload)
{
    g_autoptr(GString) salted = g_string_sized_new(500);
    g_string_append_len(salted, (const char *)salt->bytes, sizeof salt->bytes);
    g_string_append(salted, payload);
    return digest_of(salted->str, salted->len);
}

AuditHead audit_head(Db *db)
{
    AuditHead head = {0};
    g_autoptr(DbRows) row =
        db_query_with(db, "SELECT seq, hash FROM audit ORDER BY seq DESC LIMIT 1", NULL);
    if (rows_next(row)) {
        head.seq = rows_int(row, 0);
        rows_bytes(row, 1, &head.hash, sizeof head.hash);
    }
    return head;
}

void audit_append(Db *db, AuditHead *head, const Config *config, Instant at, RequestId request,
                  const Entry *entry)
{
    const char *role = entry->actor.role == CALLER_AGENT ? "agent:" : "person:";
    g_autofree char *actor = entry->actor.name ? g_strconcat(role, entry->actor.name, NULL) : NULL;
    Salt salt;
    randombytes_buf(&salt, sizeof salt);
    Link link = {head->seq + 1,
                 at,
                 entry_type_names[entry->type],
                 entry->event,
                 request,
                 actor,
                 config->digest_bytes,
                 hash_payload(&salt, entry->payload->str)};
    *head = (AuditHead){link.seq, hash_link(&link, &head->hash)};
    db_run(db,
           "INSERT INTO audit (seq, at, type, event, request, actor, config, payload_digest, hash, "
           "salt, payload, format)"
           " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)",
           db_int(link.seq), db_int(at), db_text(link.type), db_text(link.event),
           db_nonzero(request), db_text(actor), db_bytes(&link.config, sizeof(Digest)),
           db_bytes(&link.payload, sizeof(Digest)), db_bytes(&head->hash, sizeof(Digest)),
           db_bytes(&salt, sizeof salt), db_text(entry->payload->str), db_int(FORMAT));
}

bool audit_note_config(Db *db, AuditHead *head, const Config *config, Instant at)
{
    DbValue digest = db_bytes(&config->digest_bytes, sizeof(Digest));
    bool changed =
        !db_number(db, "SELECT config = ?2 FROM audit WHERE seq = ?1", db_int(head->seq), digest);
    db_run(db, "INSERT INTO configurations (digest, record) VALUES (?1, ?2) ON CONFLICT DO NOTHING",
           digest, db_text(config->record));
    g_autoptr(GString) payload = g_string_new(NULL);
    json_open_object(payload, NULL);
    json_put_bool(payload, "changed", changed);
    json_close_object(payload);
    audit_append(db, head, config, at, 0, &(Entry){ENTRY_CONFIGURATION, .payload = payload});
    return changed;
}

/* Whether the first column of the first row is text with this digest. Closes the rows. */
static bool holds_text(DbRows *rows, const Digest *expected)
{
    const char *text = rows_next(rows) ? rows_text(rows, 0) : NULL;
    Digest found = text ? digest_of(text, strlen(text)) : (Digest){0};
    rows_close(rows);
    return text && digest_equal(&found, expected);
}

static const char *check_what_it_cites(Db *db, const Link *link, const char *payload)
{
    if (g_str_equal(link->type, entry_type_names[ENTRY_CONFIGURATION]) &&
        !holds_text(db_query(db, "SELECT record FROM configurations WHERE digest = ?1",
                             db_bytes(&link->config, sizeof(Digest))),
                    &link->config))
        return "the configuration that it cites is missing or was changed";
    if (!names_contain(NAMES(entry_type_names[ENTRY_SUBMITTED], entry_type_names[ENTRY_EDITED]),
                       link->type))
        return NULL;

    g_autoptr(Arena) arena = arena_new();
    const Json *said = json_read_own(arena, payload);
    const char *body_hash = json_get_text(said, "body_hash");
    Digest body;
    if (!body_hash || !digest_parse(body_hash, &body) ||
        !holds_text(db_query(db, "SELECT body FROM versions WHERE request = ?1 AND version = ?2",
                             db_int(link->request), db_int(json_get_int(said, "version"))),
                    &body))
        return "the request that it records is missing or was changed";
    return NULL;
}

/* What is wrong with this row as the entry after `head`. If nothing is, it becomes the head. */
static const char *check_entry(Db *db, DbRows *row, AuditHead *head)
{
    Link link = {rows_int(row, 0),  rows_int(row, 1), rows_text(row, 2),
                 rows_text(row, 3), rows_int(row, 4), .actor = rows_text(row, 5)};
    Digest stored;
    Salt salt;
    rows_bytes(row, 6, &link.config, sizeof(Digest));
    rows_bytes(row, 7, &link.payload, sizeof(Digest));
    rows_bytes(row, 8, &stored, sizeof stored);
    rows_bytes(row, 9, &salt, sizeof salt);
    const char *payload = rows_text(row, 10);

    if (link.seq != head->seq + 1)
        return "it is missing";
    Digest hash = hash_link(&link, &head->hash);
    if (rows_int(row, 11) != FORMAT || !link.type || !digest_equal(&hash, &stored))
        return "it was changed, or does not follow the entry before it";
    Digest payload_digest = hash_payload(&salt, payload ? payload : "");
    if (!digest_equal(&payload_digest, &link.payload))
        return "its payload was changed";
    const char *fault = check_what_it_cites(db, &link, payload);
    if (!fault)
        *head = (AuditHead){link.seq, hash};
    return fault;
}

/* A log that was cut at its end is still a chain, but no longer accounts for the requests. */
static char *check_requests(Db *db)
{
    g_autoptr(DbRows) row = db_query_with(
        db,
        "SELECT id, status FROM requests r WHERE 'request.' || status IS NOT"
        " (SELECT CASE type WHEN 'closed' THEN event ELSE 'request.pending' END FROM audit"
        "  WHERE request = r.id AND type IN ('submitted', 'closed') ORDER BY seq DESC LIMIT 1)",
        NULL);
    if (!rows_next(row))
        return NULL;
    return g_strdup_printf(
        "%s is stored as %s, which the log does not bear out: entries were cut from its "
        "end, or the request was changed",
        request_id_text(rows_int(row, 0)).text, rows_text(row, 1));
}

static char *walk(Db *db, void (*progress)(int64_t, int64_t), AuditHead *head)
{
    int64_t total = audit_head(db).seq;
    g_autoptr(DbRows) rows = db_query_with(db,
                                           "SELECT seq, at, type, event, request, actor, config, "
                                           "payload_digest, hash, salt, payload, format"
                                           " FROM audit ORDER BY seq",
                                           NULL);
    while (rows_next(rows)) {
        const char *fault = check_entry(db, rows, head);
        if (fault)
            return g_strdup_printf("entry %" G_GINT64_FORMAT ": %s", head->seq + 1, fault);
        if (progress && head->seq % PROGRESS_EVERY == 0)
            progress(head->seq, total);
    }
    return check_requests(db);
}

bool audit_verify(Db *db, void (*progress)(int64_t, int64_t), AuditVerdict *verdict, GError **error)
{
    *verdict = (AuditVerdict){0};
    db_begin(db);
    g_autofree char *fault = walk(db, progress, &verdict->head);
    if (!db_end(db, error))
        return false;
    verdict->fault = g_steal_pointer(&fault);
    return true;
}
