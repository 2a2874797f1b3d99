#include "server/visit.h"

#include "base/embed.h"
#include "base/form.h"
#include "engine/reads.h"
#include "engine/transaction.h"
#include "store/clock.h"
#include "store/once.h"
#include "store/sign_ins.h"

#include <string.h>

EMBED(style_css, "templates/web/style.css");
EMBED(inbox_js, "templates/web/inbox.js");
EMBED(icon_svg, "templates/web/icon.svg");

static void guard(Exchange *exchange, const Config *config)
{
    const char *policy =
        arena_printf(exchange_arena(exchange),
                     "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
                     "connect-src 'self' ws%s;"
                     " form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
                     config->public_origin + strlen("http"));
    exchange_add_header(exchange, "Content-Security-Policy", policy);
    exchange_add_header(exchange, "X-Frame-Options", "DENY");
    exchange_add_header(exchange, "X-Content-Type-Options", "nosniff");
    exchange_add_header(exchange, "X-Robots-Tag", "noindex");
    /* No path, and so no link, is ever a referrer. With no-referrer a form's Origin would be
     * "null". */
    exchange_add_header(exchange, "Referrer-Policy", "strict-origin");
}

void page_asset(Call *call)
{
    static const char *const assets[][3] = {
        {"style.css", "text/css; charset=utf-8", style_css},
        {"inbox.js", "text/javascript; charset=utf-8", inbox_js},
        {"icon.svg", "image/svg+xml", icon_svg}};
    for (size_t i = 0; i < G_N_ELEMENTS(assets); i++) {
        if (g_str_equal(assets[i][0], call->part)) {
            guard(call->exchange, engine_config(call->server->engine));
            exchange_answer_as(call->exchange, 200, assets[i][1], g_string_new(assets[i][2]));
            return;
        }
    }
    page_not_found(call);
}

static void read_not_found(Visit *visit, Db *db G_GNUC_UNUSED)
{
    visit_explain(visit, 404, "not_found", NULL);
}

void page_not_found(Call *call)
{
    visit_start(call, read_not_found, NULL);
}

const char *visit_field(const Visit *visit, const char *name)
{
    const char *value = form_value(visit->fields, name);
    if (!value || !*value || !g_utf8_validate(value, -1, NULL))
        return NULL;
    g_autoptr(GString) text = g_string_new(value);
    g_string_replace(text, "\r\n", "\n", 0); /* As a browser sends every line break. */
    return arena_text(visit->arena, text->str);
}

Caller visit_caller(const Visit *visit)
{
    return visit->person ? (Caller){CALLER_PERSON, g_intern_string(visit->person->id)}
                         : (Caller){CALLER_NOBODY, NULL};
}

Credential visit_credential(const Visit *visit)
{
    return visit->person && visit->has_cookie
               ? (Credential){CREDENTIAL_COOKIE, .digest = visit->call->key}
               : credential_from_config(visit->config);
}

Card *visit_card(const Visit *visit, const Request *request, Way way)
{
    Audience audience = {visit->config,       visit->templates,
                         visit_caller(visit), card_zone(visit->config, request, visit->person),
                         visit->now,          way,
                         .is_page = true};
    arena_keep(visit->arena, request->arena);
    return card_new(visit->arena, request, &audience);
}

const char *visit_render(const Visit *visit, const char *template, const Json *words,
                         const Slot *slots)
{
    words = words_with_text(visit->arena, words, "base", visit->config->public_path);
    words =
        words_with_text(visit->arena, words, "visitor", visit->person ? visit->person->name : NULL);
    words =
        words_with_flag(visit->arena, words, "can_sign_out", visit->person && visit->has_cookie);
    return template_render(visit->arena, visit->templates, template,
                           &(Filling){words, escape_html, slots});
}

void visit_page(Visit *visit, unsigned status, const char *template, const Json *words,
                const Slot *slots)
{
    visit->status = status;
    visit->location = NULL;
    visit->html = visit_render(visit, template, words, slots);
}

void visit_redirect(Visit *visit, const char *path)
{
    visit->status = 303;
    visit->html = "";
    visit->location = arena_printf(visit->arena, "%s/%s", visit->config->public_path, path);
}

static const Json *explanation(const Visit *visit, const char *name, const char *problem)
{
    Arena *arena = visit->arena;
    const Json *words = words_with_text(arena, NULL, "problem", problem);
    words = words_with_text(arena, words, "link", visit->config->public_url);
    words = words_with_text(arena, words, "text",
                            template_phrase(arena, visit->templates, name, words));
    return words_with_text(
        arena, words, "heading",
        template_phrase(arena, visit->templates, arena_printf(arena, "%s_title", name), words));
}

void visit_explain(Visit *visit, unsigned status, const char *name, const char *problem)
{
    visit_page(visit, status, "message.html", explanation(visit, name, problem), NULL);
}

void visit_refuse(Visit *visit, const GError *error, const char *path)
{
    bool is_outage = error->code == PROBLEM_UNAVAILABLE;
    const Json *words = explanation(visit, is_outage ? "unavailable" : "refused", error->message);
    visit_page(visit, problem_status(error), "message.html",
               words_with_text(visit->arena, words, "back", path), NULL);
}

void visit_ask_sign_in(Visit *visit, RequestId id)
{
    const Json *words = words_with_flag(visit->arena, NULL, "lost_form",
                                        visit->is_post && visit_field(visit, "decision"));
    visit_page(visit, 200, "sign_in.html",
               words_with_text(visit->arena, words, "id", id ? request_id_text(id).text : NULL),
               NULL);
}

/* Once for each person, version and way, however often a scanner or a person loads it. */
static void record_opening(Transaction *transaction, void *data, Result *result)
{
    Event *event = data;
    g_autofree char *version = g_strdup_printf("%d", event->version);
    if (once_is_new(transaction->db,
                    NAMES("opened", request_id_text(event->id).text, version, event->caller.name,
                          way_names[event->way]),
                    transaction->batch->now))
        transaction_apply(transaction, event, result);
}

static void on_recorded(const Outcome *outcome G_GNUC_UNUSED, void *event)
{
    event_free(event);
}

void visit_note_opening(const Visit *visit, const Card *card, Caller reader)
{
    Event *event = event_new(EVENT_OPEN, reader, card->request->id);
    event->way = card->audience.way;
    event->version = card->request->version;
    event->receipt.masked = names_copy(event->arena, card->masked);
    engine_run_job(visit->call->server->engine, record_opening, on_recorded, event);
}

void visit_set_cookie(Visit *visit, const char *name, const char *value, Duration lifetime)
{
    const Config *config = visit->config;
    /* Lax, so that it comes with a link from a mail. No GET changes anything. */
    exchange_add_header(
        visit->call->exchange, "Set-Cookie",
        arena_printf(visit->arena, "%s=%s; Path=%s/; Max-Age=%d; HttpOnly; SameSite=Lax%s", name,
                     value, config->public_path, (int)(lifetime / SECOND),
                     g_str_has_prefix(config->public_origin, "https") ? "; Secure" : ""));
}

void visit_send(Visit *visit)
{
    Exchange *exchange = visit->call->exchange;
    if (visit->before_sending)
        visit->before_sending(visit);
    guard(exchange, visit->config);
    if (visit->location)
        exchange_add_header(exchange, "Location", visit->location);
    exchange_answer_as(exchange, visit->status, "text/html; charset=utf-8",
                       g_string_new(visit->html));
}

static void read_visit(Db *db, void *data)
{
    Visit *visit = data;
    visit->now = db_now(db); /* This machine's clock may have been set back since the last read. */
    visit->steady_now = clock_steady_now(db);
    if (visit->person) /* For a socket, which the proxy then checks again. */
        visit->signed_in_until = visit->steady_now + HOUR;
    if (visit->has_cookie)
        visit->person = sign_ins_find(db, visit->config, &visit->call->key, visit->steady_now,
                                      &visit->signed_in_until);
    visit->read(visit, db);
}

static void on_read(const Outcome *outcome, void *data)
{
    Visit *visit = data;
    if (outcome->error)
        visit_refuse(visit, outcome->error, NULL);
    if (visit->status)
        visit_send(visit);
    else
        visit->act(visit);
}

static void find_visitor(Visit *visit)
{
    const Config *config = visit->config;
    Exchange *exchange = visit->call->exchange;
    const char *cookie = exchange_cookie(exchange, SIGN_IN_COOKIE);
    const char *vouched =
        config->proxy_header ? exchange_only_header(exchange, config->proxy_header) : NULL;
    if (vouched && g_utf8_validate(vouched, -1, NULL) &&
        names_contain(config->proxy_addresses, exchange_peer(exchange))) {
        visit->person = config_person_named(config, vouched);

    } else if (cookie) {
        visit->has_cookie = true;
        visit->call->key = digest_of(cookie, strlen(cookie));
    }
}

void visit_start(Call *call, VisitRead *read, VisitAct *act)
{
    Engine *engine = call->server->engine;
    Exchange *exchange = call->exchange;
    Visit *visit = ARENA_NEW(call->arena, Visit, 1);
    *visit = (Visit){call,
                     call->arena,
                     engine_config(engine),
                     channels_templates(call->server->channels),
                     engine_keyring(engine),
                     instant_now(),
                     g_str_equal(exchange_method(exchange), "POST"),
                     .read = read,
                     .act = act};
    arena_keep(call->arena, visit->config->arena);
    arena_keep(call->arena, visit->templates->arena);
    visit->fields = visit->is_post ? form_read(call->arena, exchange_body(exchange)->str)
                                   : exchange_query(exchange);

    /* A browser names the origin of every form and socket. Without one, nobody is signed in. */
    const char *origin = exchange_header(exchange, "Origin");
    bool needs_origin = visit->is_post || exchange_header(exchange, "Upgrade");
    if (needs_origin && origin && !g_str_equal(origin, visit->config->public_origin)) {
        visit_explain(visit, 403, "wrong_origin", NULL);
        visit_send(visit);
        return;
    }
    if (origin || !needs_origin)
        find_visitor(visit);
    (call->takes_long ? engine_study : engine_look)(engine, read_visit, on_read, visit);
}
