#include "store/requests.h"

#include "base/json_write.h"
#include "base/problem.h"
#include "core/wording.h"
#include "store/codec.h"

RequestId requests_last_id(Db *db)
{
    return db_number_with(db, "SELECT max(id) FROM requests", NULL);
}

static bool read_row(DbRows *row, Request *request)
{
    int status = keyword_find(status_names, rows_text(row, 13));
    if (status < 0)
        return false;
    request->status = status;
    request->version = (int)rows_int(row, 0);
    request->expires_at = rows_int(row, 1);
    request->wake_at = rows_int(row, 2);
    request->closed_at = rows_int(row, 3);
    rows_bytes(row, 4, &request->asked_key, sizeof(IndexKey));
    rows_bytes(row, 5, &request->session_key, sizeof(IndexKey));
    rows_bytes(row, 6, &request->twin_key, sizeof(IndexKey));
    request->edits = json_read_own(request->arena, arena_text(request->arena, rows_text(row, 9)));

    g_autoptr(SubmissionRef) submission =
        submission_restore(rows_text(row, 10), rows_text(row, 11));
    if (!submission || g_strcmp0(submission->action_hash, rows_text(row, 12)) != 0)
        return false;
    request_set_submission(request, submission);
    return codec_read_request(request, rows_text(row, 7), rows_text(row, 8)) &&
           (request->version == 1 ? !request->edits
                                  : json_is(request->edits, JSON_ARRAY) && request->edits->length);
}

const Request *requests_load(Db *db, RequestId id, GError **error)
{
    g_autoptr(DbRows) row = db_query(
        db,
        "SELECT r.version, expires_at, wake_at, closed_at, asked_key, session_key, twin_key, state,"
        " terms, edits, body, checkpoint, action_hash, status"
        " FROM requests r LEFT JOIN versions v ON v.request = r.id AND v.version = r.version"
        " WHERE r.id = ?1",
        db_int(id));
    if (!rows_next(row)) {
        fail(error, PROBLEM_NOT_FOUND, WORDING_NO_SUCH_REQUEST);
        return NULL;
    }
    Request *request = request_new();
    request->id = id;
    if (read_row(row, request))
        return request;
    request_unref(request);
    fail(error, PROBLEM_UNAVAILABLE, "The stored request %s is damaged.", request_id_text(id).text);
    return NULL;
}

static void add_version(Db *db, const Request *request)
{
    const Submission *submission = request->submission;
    g_autoptr(Arena) arena = arena_new();
    g_autofree char *terms = codec_write_terms(&request->terms);
    db_run(db,
           "INSERT INTO versions (request, version, action_hash, terms, edits, checkpoint, body)"
           " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
           db_int(request->id), db_int(request->version), db_text(submission->action_hash),
           db_text(terms), db_text(request->edits ? json_canonical(arena, request->edits) : NULL),
           db_text(submission->checkpoint), db_text(submission->body));
}

static char *audience_of(const Request *request)
{
    GString *groups = g_string_new(",");
    FOR_EACH(step, request_ladder(request)->steps, request_ladder(request)->count)
        g_string_append_c(g_string_append(groups, step->group), ',');
    return g_string_free(groups, FALSE);
}

static IndexKey idempotency_key(const char *agent, const char *request_id)
{
    return request_id ? index_key_of(NAMES(agent, request_id)) : (IndexKey){0};
}

/* The parameters ?1 to ?8 of both the insert and the update. */
#define CHANGING_COLUMNS(request, state)                                                          \
    db_int((request)->id), db_text(status_names[(request)->status]),                              \
        db_nonzero((request)->expires_at), db_nonzero((request)->wake_at),                        \
        db_nonzero((request)->closed_at),                                                         \
        (request)->merit == MERIT_NONE ? db_text(NULL) : db_int((request)->merit == MERIT_CLEAN), \
        request_bars_twins(request) ? db_key(&(request)->twin_key) : db_text(NULL), db_text(state)

static void insert(Db *db, const Request *request, const char *state)
{
    const Submission *submission = request->submission;
    g_autofree char *audience = audience_of(request);
    IndexKey key = idempotency_key(request->agent, submission->request_id);
    IndexKey fingerprint = submission->request_id ? submission_fingerprint(submission) : key;
    db_run(db,
           "INSERT INTO requests (id, status, expires_at, wake_at, closed_at, clean, twin_key, "
           "state, version,"
           " agent, kind, type, audience, idempotency_key, fingerprint, asked_key, session_key, "
           "queued, risk)"
           " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, 1, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, "
           "?17, ?18)",
           CHANGING_COLUMNS(request, state), db_text(request->agent),
           db_text(kind_names[submission->kind]), db_text(submission->folded_type),
           db_text(audience), db_key(&key), db_key(&fingerprint), db_key(&request->asked_key),
           db_key(&request->session_key), db_int(request->queued_until != 0),
           db_text(risk_names[request->terms.handling.risk]));
}

static void update(Db *db, const Request *before, const Request *request, const char *state)
{
    db_run(db,
           "UPDATE requests SET status = ?2, expires_at = ?3, wake_at = ?4, closed_at = ?5, clean "
           "= ?6,"
           " twin_key = ?7, state = ?8, queued = ?9, risk = ?10 WHERE id = ?1",
           CHANGING_COLUMNS(request, state), db_int(request->queued_until != 0),
           db_text(risk_names[request->terms.handling.risk]));
    if (request->version != before->version) {
        g_autofree char *audience = audience_of(request);
        db_run(db,
               "UPDATE requests SET version = ?2, type = ?3, audience = ?4, edited_twin_key = ?5, "
               "edited_asked_key = ?6 WHERE id = ?1",
               db_int(request->id), db_int(request->version),
               db_text(request->submission->folded_type), db_text(audience),
               db_key(&request->edited_twin_key), db_key(&request->edited_asked_key));
    }
    if (request->edits && !request_bars_twins(request))
        db_run(db, "UPDATE requests SET edited_twin_key = NULL WHERE id = ?1", db_int(request->id));
}

void requests_save(Db *db, const Request *before, const Request *request)
{
    g_autofree char *state = codec_write_state(request);
    if (before)
        update(db, before, request, state);
    else
        insert(db, request, state);
    if (!before || before->version != request->version)
        add_version(db, request);

    int change = (request->status == STATUS_PENDING) - (before && before->status == STATUS_PENDING);
    if (change)
        db_run(db,
               "INSERT INTO agents (agent, pending) VALUES (?1, ?2)"
               " ON CONFLICT (agent) DO UPDATE SET pending = agents.pending + ?2",
               db_text(request->agent), db_int(change));
}

RequestId requests_find_key(Db *db, const char *agent, const char *request_id,
                            IndexKey *fingerprint)
{
    IndexKey key = idempotency_key(agent, request_id);
    g_autoptr(DbRows) row = db_query(
        db, "SELECT id, fingerprint FROM requests WHERE idempotency_key = ?1", db_key(&key));
    if (!rows_next(row))
        return 0;
    if (fingerprint)
        rows_bytes(row, 1, fingerprint, sizeof *fingerprint);
    return rows_int(row, 0);
}

GArray *requests_due(Db *db, Instant now, int limit)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(RequestId));
    g_autoptr(DbRows) rows =
        db_query(db, "SELECT id FROM requests WHERE wake_at <= ?1 ORDER BY wake_at", db_int(now));
    while ((int)ids->len < limit && rows_next(rows))
        g_array_append_vals(ids, &(RequestId){rows_int(rows, 0)}, 1);
    return ids;
}

Instant requests_next_due(Db *db)
{
    Instant due =
        db_number_with(db, "SELECT min(wake_at) FROM requests WHERE wake_at IS NOT NULL", NULL);
    return due ? due : NEVER;
}

void requests_postpone(Db *db, RequestId id, Instant until)
{
    db_run(db, "UPDATE requests SET wake_at = ?2 WHERE id = ?1 AND wake_at IS NOT NULL", db_int(id),
           db_int(until));
}

static void set_review(Db *db, Instant expires_at, RequestId id)
{
    db_run(db, "INSERT INTO review VALUES (?1, ?2)", db_int(expires_at), db_int(id));
}

static void end_review(Db *db)
{
    db_run_with(db, "DELETE FROM review WHERE true", NULL);
}

void requests_start_review(Db *db)
{
    end_review(db);
    set_review(db, 0, 0);
}

GArray *requests_take_for_review(Db *db, int limit)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(RequestId));
    Instant expires_at = 0;
    RequestId id = 0;
    DbRows *rows = db_query_with(db,
                                 "SELECT expires_at, id FROM requests WHERE status = 'pending'"
                                 " AND (expires_at, id) > (SELECT expires_at, request FROM review)"
                                 " AND EXISTS (SELECT 1 FROM review) ORDER BY expires_at, id",
                                 NULL);
    while ((int)ids->len < limit && rows_next(rows)) {
        expires_at = rows_int(rows, 0);
        id = rows_int(rows, 1);
        g_array_append_val(ids, id);
    }
    rows_close(rows);
    end_review(db);
    if ((int)ids->len == limit)
        set_review(db, expires_at, id);
    return ids;
}
