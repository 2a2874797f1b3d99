/* The HTTP API's routes for one request: submit, read or wait, and the commands. */
#include "server/call.h"

#include "core/fields.h"
#include "core/people.h"
#include "core/wording.h"
#include "engine/reads.h"
#include "server/holds.h"
#include "server/parsing.h"

#define LONGEST_WAIT (300 * SECOND)

static void answer_view(Call *call, const Request *request, Instant at)
{
    Viewpoint from = engine_viewpoint(call->server->engine, call->caller, at);
    GString *out = g_string_sized_new(2000);
    view_put(out, NULL, request, &from, NULL);
    exchange_answer(call->exchange, call->status ? call->status : 200, out);
}

static bool read_wait(Call *call, GError **error)
{
    const char *text = json_get_text(call->query, "wait");
    if (text && !(duration_parse(text, &call->wait) && call->wait <= LONGEST_WAIT))
        return fail_at(error, PROBLEM_INVALID_FIELD, "wait",
                       "wait must be a number of seconds from 0 to 300.");
    return !call->wait || holds_take(call, HOLD_WAIT, error);
}

/* Answers with `error` if there is one, else with the latest view. */
static void end_poll(Call *call, const GError *error)
{
    g_autoptr(RequestRef) request = g_steal_pointer(&call->latest);
    g_autoptr(GError) revoked = NULL;
    g_clear_pointer(&call->waiter, waiter_stop);
    g_queue_unlink(&call->server->polls, &call->link);

    if (!server_still_knows(call->server, &call->key, call->caller))
        fail(&revoked, PROBLEM_UNAUTHORIZED, "This key is no longer in the configuration.");
    else if (!error && !people_may_see(engine_config(call->server->engine), request, call->caller))
        fail(&revoked, PROBLEM_NOT_FOUND, WORDING_NO_SUCH_REQUEST);
    if (error || revoked)
        exchange_refuse(call->exchange, error ? error : revoked);
    else
        answer_view(call, request, instant_now());
    call->exchange = NULL;
}

static void on_change(const Request *request, void *data)
{
    Call *call = data;
    g_clear_pointer(&call->latest, request_unref);
    call->latest = request_ref(request);
    if (request->status != STATUS_PENDING)
        end_poll(call, NULL);
}

static void on_wait_over(void *call)
{
    end_poll(call, NULL);
}

static void start_poll(Call *call, RequestId id)
{
    call->link.data = call;
    g_queue_push_tail_link(&call->server->polls, &call->link);
    call->waiter = waiter_start(call->server->engine, id, on_change, call);
}

/* `request` is older than any that the waiter has been given. */
static void park(Call *call, const Request *request)
{
    g_autoptr(GError) error = NULL;
    if (!call->latest)
        on_change(request, call);
    if (call->exchange &&
        exchange_reserve(call->exchange,
                         exchange_body(call->exchange)->len + submission_size(request->submission),
                         &error))
        exchange_park(call->exchange, call->wait, on_wait_over, call);
    else if (call->exchange)
        end_poll(call, call->status ? NULL : error); /* A new request is told of at once. */
}

void api_end_polls(Server *server)
{
    g_autoptr(GError) error = NULL;
    fail(&error, PROBLEM_UNAVAILABLE,
         "The service is stopping. The request is safe: wait for it again.");
    while (server->polls.head)
        end_poll(server->polls.head->data, error);
}

static void on_done(const Outcome *outcome, void *data)
{
    Call *call = data;
    if (outcome->error)
        exchange_refuse(call->exchange, outcome->error);
    else
        answer_view(call, outcome->request, outcome->at);
}

static void on_submitted(const Outcome *outcome, void *data)
{
    Call *call = data;
    const Request *request = outcome->request;
    if (request && !outcome->repeated) {
        g_autofree char *location =
            g_strconcat("requests/", request_id_text(request->id).text, NULL);
        exchange_add_header(call->exchange, "Location", location);
        call->status = 201;
    }
    if (!request || !call->wait || request->status != STATUS_PENDING ||
        call->server->is_winding_down) {
        on_done(outcome, call);
        return;
    }
    start_poll(call, request->id);
    park(call, request);
}

/* A call's body on its way to becoming a command. It lives in the call's arena. */
typedef struct {
    Call *call;
    EngineDone *done;
    const char *idempotency_key;
    const Keyring *keyring;
    Event *event; /* One of these two, once it is parsed. */
    GError *error;
} Body;

static void run_parsed(void *data)
{
    Body *body = data;
    Call *call = body->call;
    Event *event = body->event;
    if (event && exchange_reserve(call->exchange, exchange_body(call->exchange)->len + event->size,
                                  &body->error)) {
        event->credential = (Credential){CREDENTIAL_KEY, .digest = call->key};
        engine_run(call->server->engine, event, body->done, call);
        return;
    }
    g_clear_pointer(&event, event_free);
    call_refuse(call, body->error);
}

static void parse_and_run(Body body, void (*parse)(void *data))
{
    Call *call = body.call;
    parser_run(call->server->parser,
               (Parsing){parse, run_parsed, arena_copy(call->arena, &body, sizeof body)},
               exchange_body(call->exchange)->len <= MAX_PARSED_ON_LOOP);
}

static void parse_submit(void *data)
{
    Body *body = data;
    const GString *text = exchange_body(body->call->exchange);
    body->event = event_parse_submit(body->call->caller, text->str, text->len,
                                     body->idempotency_key, &body->error);
}

void api_submit(Call *call)
{
    const char *key = exchange_header(call->exchange, "Idempotency-Key");
    GError *error = NULL;
    if (key && !g_utf8_validate(key, -1, NULL))
        fail(&error, PROBLEM_BAD_REQUEST, "Idempotency-Key is not UTF-8.");
    if (!error && read_wait(call, &error))
        parse_and_run((Body){call, on_submitted, .idempotency_key = key}, parse_submit);
    else
        call_refuse(call, error);
}

static void on_read_for_poll(const Outcome *outcome, void *data)
{
    Call *call = data;
    if (call->exchange && outcome->error)
        end_poll(call, outcome->error);
    else if (call->exchange)
        park(call, outcome->request);
    arena_unref(call->arena);
}

void api_get(Call *call)
{
    Engine *engine = call->server->engine;
    GError *error = NULL;
    if (!read_wait(call, &error)) {
        call_refuse(call, error);
    } else if (!call->wait) {
        engine_read(engine, call->caller, call->id, on_done, call);
    } else {
        /* Listening starts first, so no change is missed; it may then end before the read does. */
        start_poll(call, call->id);
        arena_ref(call->arena);
        engine_read_for_waiter(engine, call->caller, call->id, on_read_for_poll, call);
    }
}

/* No body at all is an empty object. */
static const Json *read_body(const Call *call, Arena *arena, GError **error)
{
    const GString *body = exchange_body(call->exchange);
    return body->len ? fields_parse(arena, body->str, body->len, error)
                     : json_read_own(arena, "{}");
}

static void parse_command(void *data)
{
    Body *body = data;
    const Call *call = body->call;
    g_autoptr(Arena) arena = arena_new();
    const Json *json = read_body(call, arena, &body->error);
    body->event = json ? call->parse(call->caller, call->id, arena, json, &body->error) : NULL;
}

void api_command(Call *call)
{
    parse_and_run((Body){call, .done = on_done}, parse_command);
}

static void on_redeemed(const Outcome *outcome, void *data)
{
    Call *call = data;
    if (outcome->error) {
        exchange_refuse(call->exchange, outcome->error);
        return;
    }
    GString *out = g_string_new(NULL);
    view_put_receipt(out, outcome->request, outcome->repeated);
    exchange_answer(call->exchange, 200, out);
}

static void parse_redeem(void *data)
{
    Body *body = data;
    g_autoptr(Arena) arena = arena_new();
    const Json *json = read_body(body->call, arena, &body->error);
    body->event =
        json ? event_parse_redeem(body->call->caller, body->keyring, arena, json, &body->error)
             : NULL;
}

void api_redeem(Call *call)
{
    parse_and_run((Body){call, on_redeemed, .keyring = engine_keyring(call->server->engine)},
                  parse_redeem);
}
