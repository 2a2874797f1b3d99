/* The HTTP API's routes for the record: GET /v1/audit, its export and head, and GET /v1/report. */
#include "server/call.h"

#include "core/fields.h"
#include "engine/reads.h"
#include "record/extract.h"
#include "record/head.h"
#include "record/report.h"

typedef struct {
    Call *call;
    Extract extract;
    const Keyring *keyring;
    GString *out;
    GError *error;
    bool is_streaming;
} Study;

static Study *study_new(Call *call)
{
    Engine *engine = call->server->engine;
    const Config *config = engine_config(engine);
    arena_keep(call->arena, config->arena);
    Query query = {call->arena,         config,
                   call->caller,        sight_of(call->arena, config, call->caller),
                   instant_now(),       calendar_zone(NULL),
                   .given = call->query};
    return arena_copy(call->arena,
                      &(Study){call, {.query = query}, .keyring = engine_keyring(engine)},
                      sizeof(Study));
}

static void start(Study *study, Look *look, EngineDone *done)
{
    study->out = g_string_new(NULL);
    engine_study(study->call->server->engine, look, done, study);
}

/* What was written; or NULL, having told the caller what went wrong. */
static GString *take_text(Study *study, const Outcome *outcome)
{
    g_autoptr(GError) refusal = g_steal_pointer(&study->error);
    g_autoptr(GString) out = g_steal_pointer(&study->out);
    if (!refusal)
        exchange_reserve(study->call->exchange, out->allocated_len, &refusal);
    const GError *error = outcome->error ? outcome->error : refusal;
    if (error && study->is_streaming)
        exchange_break_off(study->call->exchange);
    else if (error)
        exchange_refuse(study->call->exchange, error);
    return error ? NULL : g_steal_pointer(&out);
}

static void on_written(const Outcome *outcome, void *data)
{
    Study *study = data;
    GString *out = take_text(study, outcome);
    if (out)
        exchange_answer(study->call->exchange, 200, out);
}

static void read_piece(Db *db, void *data)
{
    Study *study = data;
    extract_next(&study->extract, db, study->out, &study->error);
}

static void on_piece(const Outcome *outcome, void *data);

static void want_more(void *data)
{
    Study *study = data;
    const Call *call = study->call;
    /* A reload may have taken away what it may see. */
    bool is_current = digest_equal(&engine_config(call->server->engine)->fingerprint,
                                   &study->extract.query.config->fingerprint);
    if (is_current && !call->server->is_winding_down)
        start(study, read_piece, on_piece);
    else
        exchange_break_off(call->exchange);
}

static void on_piece(const Outcome *outcome, void *data)
{
    Study *study = data;
    Exchange *exchange = study->call->exchange;
    GString *piece = take_text(study, outcome);
    if (!piece)
        return;
    if (!study->is_streaming)
        exchange_stream(exchange,
                        study->extract.format == EXTRACT_CSV ? "text/csv; charset=utf-8"
                                                             : "application/jsonl",
                        want_more, study);
    study->is_streaming = true;
    exchange_feed(exchange, piece, study->extract.is_over);
}

void api_audit(Call *call)
{
    Study *study = study_new(call);
    Fields fields = {call->query, NULL};
    study->extract.format = fields_keyword(&fields, "format", extract_format_names, EXTRACT_JSON);
    if (fields.error)
        call_refuse(call, fields.error);
    else
        start(study, read_piece, study->extract.format == EXTRACT_JSON ? on_written : on_piece);
}

static Study *study_for_auditor(Call *call)
{
    Study *study = study_new(call);
    GError *error = NULL;
    if (study->extract.query.sight.sees_all)
        return study;
    fail(&error, PROBLEM_FORBIDDEN, "This is for people with the role auditor.");
    call_refuse(call, error);
    return NULL;
}

void api_audit_export(Call *call)
{
    Study *study = study_for_auditor(call);
    if (!study)
        return;
    study->extract.format = EXTRACT_CHAIN;
    start(study, read_piece, on_piece);
}

static void read_head(Db *db, void *data)
{
    Study *study = data;
    AuditHead head = audit_head(db);
    head_put(study->out, study->keyring, &head, db_now(db));
}

void api_audit_head(Call *call)
{
    Study *study = study_for_auditor(call);
    if (study)
        start(study, read_head, on_written);
}

static void read_report(Db *db, void *data)
{
    Study *study = data;
    report_put(study->out, &study->extract.query, db, &study->error);
}

void api_report(Call *call)
{
    start(study_new(call), read_report, on_written);
}
