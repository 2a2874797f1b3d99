/* The HTTP API's routes for the record: GET /v1/audit, its export and head, and GET /v1/report. */
#include "api/context.h"

#include "audit/export.h"
#include "audit/report.h"
#include "audit/signed_head.h"
#include "engine/reads.h"
#include "model/fields.h"

typedef struct {
    RouteCall *call;
    Export export;
    const Keyring *keyring;
    GString *out;
    GError *error;
    bool is_streaming;
} AuditRead;

static AuditRead *study_new(RouteCall *call)
{
    Engine *engine = call->server->engine;
    const Config *config = engine_config(engine);
    arena_keep(call->arena, config->arena);
    Query query = {call->arena,         config,
                   call->caller,        acl_filter_for(call->arena, config, call->caller),
                   instant_now(),       calendar_zone(NULL),
                   .given = call->query};
    return arena_copy(call->arena,
                      &(AuditRead){call, {.query = query}, .keyring = engine_keyring(engine)},
                      sizeof(AuditRead));
}

static void start(AuditRead *study, ReadFunction *look, EngineDone *done)
{
    study->out = g_string_new(NULL);
    engine_read_slow(study->call->server->engine, look, done, study);
}

/* What was written; or NULL, having told the caller what went wrong. */
static GString *take_text(AuditRead *study, const CommandOutcome *outcome)
{
    g_autoptr(GError) refusal = g_steal_pointer(&study->error);
    g_autoptr(GString) out = g_steal_pointer(&study->out);
    if (!refusal)
        http_request_reserve_memory(study->call->http_request, out->allocated_len, &refusal);
    const GError *error = outcome->error ? outcome->error : refusal;
    if (error && study->is_streaming)
        http_stream_abort(study->call->http_request);
    else if (error)
        http_respond_error(study->call->http_request, error);
    return error ? NULL : g_steal_pointer(&out);
}

static void on_written(const CommandOutcome *outcome, void *data)
{
    AuditRead *study = data;
    GString *out = take_text(study, outcome);
    if (out)
        http_respond_json(study->call->http_request, 200, out);
}

static void read_piece(Db *db, void *data)
{
    AuditRead *study = data;
    export_next(&study->export, db, study->out, &study->error);
}

static void on_piece(const CommandOutcome *outcome, void *data);

static void want_more(void *data)
{
    AuditRead *study = data;
    const RouteCall *call = study->call;
    /* A reload may have taken away what it may see. */
    bool is_current = digest_equal(&engine_config(call->server->engine)->fingerprint,
                                   &study->export.query.config->fingerprint);
    if (is_current && !call->server->is_shutting_down)
        start(study, read_piece, on_piece);
    else
        http_stream_abort(call->http_request);
}

static void on_piece(const CommandOutcome *outcome, void *data)
{
    AuditRead *study = data;
    HttpRequest *http_request = study->call->http_request;
    GString *piece = take_text(study, outcome);
    if (!piece)
        return;
    if (!study->is_streaming)
        http_stream_start(http_request,
                          study->export.format == EXPORT_CSV ? "text/csv; charset=utf-8"
                                                             : "application/jsonl",
                          want_more, study);
    study->is_streaming = true;
    http_stream_write(http_request, piece, study->export.is_over);
}

void api_audit(RouteCall *call)
{
    AuditRead *study = study_new(call);
    Fields fields = {call->query, NULL};
    study->export.format = fields_keyword(&fields, "format", export_format_names, EXPORT_JSON);
    if (fields.error)
        call_refuse(call, fields.error);
    else
        start(study, read_piece, study->export.format == EXPORT_JSON ? on_written : on_piece);
}

static AuditRead *study_for_auditor(RouteCall *call)
{
    AuditRead *study = study_new(call);
    GError *error = NULL;
    if (study->export.query.acl.sees_all)
        return study;
    fail(&error, PROBLEM_FORBIDDEN, "This is for people with the role auditor.");
    call_refuse(call, error);
    return NULL;
}

void api_audit_export(RouteCall *call)
{
    AuditRead *study = study_for_auditor(call);
    if (!study)
        return;
    study->export.format = EXPORT_CHAIN;
    start(study, read_piece, on_piece);
}

static void read_head(Db *db, void *data)
{
    AuditRead *study = data;
    AuditHead head = audit_head(db);
    head_put(study->out, study->keyring, &head, db_now(db));
}

void api_audit_head(RouteCall *call)
{
    AuditRead *study = study_for_auditor(call);
    if (study)
        start(study, read_head, on_written);
}

static void read_report(Db *db, void *data)
{
    AuditRead *study = data;
    report_put(study->out, &study->export.query, db, &study->error);
}

void api_report(RouteCall *call)
{
    start(study_new(call), read_report, on_written);
}
