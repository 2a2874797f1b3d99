/* The decision page. It is reached through a personal link at /d/TOKEN, or by a signed-in user at
 * /requests/ID. */
#include "web/web_request.h"

#include "auth/links.h"
#include "policy/access.h"
#include "policy/transitions/edit_rules.h"
#include "policy/transitions/loop_guard.h"
#include "render/editable_values.h"
#include "render/timeline.h"
#include "store/queries/listing.h"
#include "store/requests.h"
#include "util/form.h"
#include "util/json_write.h"

#include <string.h>

#define LINK_LIFETIME_AFTER_CLOSE (7 * DAY)
enum { MAX_INPUTS = 200, MAX_INPUT_LENGTH = 200000, MAX_SINGLE_LINE_LENGTH = 60 };

typedef struct {
    const char *path;
    const Request *request;
    const Person *actor;
    DecisionVia via;
    bool is_signed_in;
    bool is_superseded; /* The link is for an earlier version. */
    const Card *card;
    Event *event; /* The command that the submitted form asks for. */
} RequestPage;

static Event *prepare_event(WebRequest *web, Event *event)
{
    const RequestPage *page = web->data;
    if (!event)
        return NULL;
    event->via = page->via;
    event->credential = web_credential(web);
    event->is_signed_in = page->is_signed_in;
    return arena_adopt(web->arena, event, (GDestroyNotify)event_free);
}

static Caller caller_of(const RequestPage *page)
{
    return (Caller){CALLER_PERSON, g_intern_string(page->actor->id)};
}

/* The decisions that this person could make, with or without being signed in. */
static EnumSet options_for(const WebRequest *web, const RequestPage *page, bool if_signed_in)
{
    bool would_be_web =
        if_signed_in && page->request->policy_result.settings.decide_via & ONLY(VIA_WEB);
    Decider decider = {page->actor, .via = would_be_web ? VIA_WEB : page->via,
                       .is_signed_in = if_signed_in};
    return page->is_superseded && !would_be_web
               ? 0
               : access_allowed_decisions(web->config, page->request, &decider);
}

static void put_inputs(GString *out, const Card *card)
{
    const GArray *values = editable_values(card, MAX_INPUTS, MAX_INPUT_LENGTH);
    json_put_bool(out, "has_boxes", values->len);
    json_open_array(out, "boxes");
    FOR_EACH(editable, &g_array_index(values, Editable, 0), values->len) {
        const Json *value = editable->value;
        json_open_object(out, NULL);
        json_put_text(out, "path", editable->path);
        json_put_text(out, "label", strchr(editable->path, '.') + 1);
        json_put_bool(out, "long",
                      value->length > MAX_SINGLE_LINE_LENGTH || strpbrk(value->text, "\n\t"));
        /* The value is split at line breaks and tabs, because the template would otherwise show
         * them as escape sequences. */
        json_open_array(out, "pieces");
        for (const char *at = value->text; *at;) {
            size_t length = strcspn(at, "\n\t");
            json_open_object(out, NULL);
            json_put_text(out, "piece", arena_copy(card->arena, at, length));
            json_put_bool(out, "then_break", at[length] == '\n');
            json_put_bool(out, "then_tab", at[length] == '\t');
            json_close_object(out);
            at += length + (at[length] != '\0');
        }
        json_close_array(out);
        json_close_object(out);
    }
    json_close_array(out);
}

static void put_choices(GString *out, const Json *choices)
{
    json_open_array(out, "choices");
    for (uint32_t i = 0; json_is(choices, JSON_ARRAY) && i < choices->length; i++) {
        json_open_object(out, NULL);
        json_put_int(out, "number", i + 1);
        json_put(out, "label", &choices->items[i]);
        json_close_object(out);
    }
    json_close_array(out);
}

static void put_grant_durations(GString *out, const Request *request)
{
    static const Duration usual[] = {15 * MINUTE, HOUR, 4 * HOUR, 8 * HOUR, DAY, NEVER};
    Duration longest = request->policy_result.settings.max_grant;
    json_open_array(out, "grant_durations");
    for (const Duration *duration = usual; duration == usual || duration[-1] < longest;
         duration++) {
        g_autofree char *label = duration_describe(MIN(*duration, longest));
        json_open_object(out, NULL);
        json_put_text(out, "label", label);
        json_put_bool(out, "is_default", MIN(*duration, longest) == card_default_grant(request));
        json_close_object(out);
    }
    json_close_array(out);
}

static const Json *vars_for(const WebRequest *web, const RequestPage *page)
{
    const Request *request = page->request;
    EnumSet options = options_for(web, page, page->is_signed_in);
    bool is_pending = request->status == STATUS_PENDING;
    g_autoptr(GString) out = g_string_new(NULL);
    json_open_object(out, NULL);
    json_put_text(out, "here", page->path);
    json_put_text(out, "actor", page->actor->name);
    json_put_text(out, "comment", vars_on_one_line(web->arena, request->comment));
    json_put_text(out, "answer", vars_on_one_line(web->arena, request->answer));
    json_put_bool(out, "superseded", page->is_superseded && is_pending);
    json_put_bool(out, "can_decide", options);
    json_put_bool(out, "has_voted",
                  is_pending && names_contain(request->deciders, page->actor->id));
    json_put_bool(out, "needs_sign_in",
                  !page->is_signed_in && options_for(web, page, true) & ~options);
    json_put_bool(out, "cannot_decide", is_pending && !options && !options_for(web, page, true));
    json_put_bool(out, "takes_links",
                  request->policy_result.settings.decide_via & ONLY(VIA_LINK) &&
                      access_is_entitled(web->config, request, page->actor));
    json_put_bool(out, "can_resume_late",
                  access_is_entitled(web->config, request, page->actor) &&
                      session_may_resume_late(request, page->actor, web->now));
    json_put_bool(out, "can_report",
                  page->is_signed_in && status_permits(request->status) && !request->incident_at);
    for (int decision = 0; decision_names[decision]; decision++)
        json_put_bool(out, arena_printf(web->arena, "can_%s", decision_names[decision]),
                      options & ONLY(decision));
    if (options & ONLY(DECISION_MODIFY))
        put_inputs(out, page->card);
    put_choices(out, json_get(page->card->view, "choices"));
    put_grant_durations(out, request);
    json_close_object(out);
    return vars_with_all(web->arena, page->card->vars, json_reread(web->arena, out));
}

static void show(WebRequest *web, Db *db, unsigned status, const char *problem)
{
    const RequestPage *page = web->data;
    const Card *card = page->card;
    const Json *timeline = timeline_vars(
        web->arena, listing_timeline(db, web->arena, page->request->id), &card->card_context);
    const Json *vars =
        vars_with_text(web->arena, json_with(web->arena, vars_for(web, page), "story", timeline),
                       "problem", problem);
    const RenderedVariable rendered_vars[] = {{"action", lines_html(&card->lines.subject, false)},
                                              {"claims", lines_html(&card->lines.claims, false)},
                                              {0}};
    web_page(web, status, "request.html", vars, rendered_vars);
}

/* The first stage of an edit: shows the changes for confirmation, without submitting them. */
static void show_changes(WebRequest *web, Db *db)
{
    const RequestPage *page = web->data;
    Arena *arena = web->arena;
    const Json *changes = json_read_own(arena, "{}");
    const Json *edited = page->card->view;
    const GArray *values = editable_values(page->card, MAX_INPUTS, MAX_INPUT_LENGTH);
    g_autoptr(GError) error = NULL;
    FOR_EACH(editable, &g_array_index(values, Editable, 0), values->len) {
        const char *typed = form_value(web->fields, editable->path);
        const Json *value = typed && !error ? editable_read(arena, editable, typed, &error) : NULL;
        if (value) {
            changes = json_with(arena, changes, editable->path, value);
            edited = json_with_path(arena, edited, editable->path, value);
        }
    }
    const Json *before = page->card->view;
    if (!error)
        edit_check_values(&page->request->policy_result.settings,
                          request_undo_edits(arena, before, json_get(before, "edits")), before,
                          edited, &error);
    if (error || !changes->length) {
        show(web, db, 422,
             error ? error->message
                   : template_phrase(arena, web->templates, "nothing_changed", NULL));
        return;
    }
    Lines lines = lines_new(arena, G_MAXUINT);
    card_add_action(&lines, 0, json_get(edited, "action"), json_get(page->card->view, "action"));
    const char *text = json_canonical(arena, changes);
    const Json *vars = vars_with_text(arena, vars_for(web, page), "changes",
                                      arena_take(arena, base64url_encode(text, strlen(text))));
    web_page(web, 200, "edit.html", vars,
             (RenderedVariable[]){{"action", lines_html(&lines, false)}, {0}});
}

/* Converts the form to the API's request body, so that the same code validates both. */
static const Json *body_of(WebRequest *web, const char *decision)
{
    Arena *arena = web->arena;
    const char *choice =
        g_str_has_prefix(decision, "choice_") ? decision + strlen("choice_") : NULL;
    const Json *choices = json_get(((const RequestPage *)web->data)->card->view, "choices");
    const Json *chosen =
        choice ? json_child(choices,
                            arena_printf(arena, "%d", (int)g_ascii_strtoll(choice, NULL, 10) - 1))
               : NULL;
    g_autoptr(GString) changes =
        web_field(web, "changes") ? base64url_decode(web_field(web, "changes")) : NULL;
    g_autoptr(GString) out = g_string_new(NULL);
    json_open_object(out, NULL);
    json_put_text(out, "decision", choice ? decision_names[DECISION_ANSWER] : decision);
    json_put(out, "version", json_read_own(arena, web_field(web, "version")));
    json_put_text(out, "comment", web_field(web, "comment"));
    json_put(out, "changes", changes ? json_reread(arena, changes) : NULL);
    if (choice)
        json_put(out, "answer", chosen);
    else if (g_str_equal(decision, decision_names[DECISION_ANSWER]))
        json_put_text(out, "answer", web_field(web, "answer"));
    json_put_bool(out, "not_needed",
                  g_str_equal(decision, decision_names[DECISION_APPROVE]) &&
                      web_field(web, "not_needed"));
    if (g_str_equal(decision, decision_names[DECISION_APPROVE]) && web_field(web, "grant_scope"))
        FOR_EACH_NAME(name, NAMES("grant", "grant_scope"))
            json_put_text(out, name, web_field(web, name));
    json_close_object(out);
    return json_reread(arena, out);
}

static void handle_form(WebRequest *web, Db *db)
{
    RequestPage *page = web->data;
    const char *decision = web_field(web, "decision");
    bool is_same_version =
        g_strcmp0(web_field(web, "version"), json_get(page->card->view, "version")->text) == 0;
    /* The event outlives the web request, so it gets an arena of its own. */
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    if (web_field(web, "incident") && page->is_signed_in) {
        const Json *body = vars_with_text(arena, NULL, "comment", web_field(web, "incident"));
        page->event = prepare_event(
            web, event_parse_incident(caller_of(page), page->request->id, arena, body, &error));
    } else if (!is_same_version || page->is_superseded) {
        show(web, db, 409, template_phrase(web->arena, web->templates, "changed_meanwhile", NULL));
    } else if (decision && g_str_has_prefix(decision, "choice_") && web_field(web, "answer")) {
        show(web, db, 422, template_phrase(web->arena, web->templates, "two_answers", NULL));
    } else if (decision) {
        const Json *body = json_read_own(arena, json_canonical(arena, body_of(web, decision)));
        page->event = prepare_event(
            web, event_parse_decision(caller_of(page), page->request->id, arena, body, &error));
    } else if (web_field(web, "editing") &&
               options_for(web, page, page->is_signed_in) & ONLY(DECISION_MODIFY)) {
        show_changes(web, db);
    } else {
        show(web, db, 422, template_phrase(web->arena, web->templates, "nothing_chosen", NULL));
    }
    if (error)
        show(web, db, problem_status(error), error->message);
}

static bool may_see(const WebRequest *web, const Request *request, const Person *person)
{
    return person && access_may_see(web->config, request, (Caller){CALLER_PERSON, person->id});
}

static void open_page(WebRequest *web, Db *db, RequestId id, const LinkHolder *link)
{
    g_autoptr(RequestRef) request = requests_load(db, id, NULL);
    RequestPage *page = web->data = ARENA_NEW(web->arena, RequestPage, 1);
    page->is_signed_in = request && may_see(web, request, web->person);
    page->actor = page->is_signed_in ? web->person : link ? link->person : NULL;
    if (!request || !may_see(web, request, page->actor)) {
        web_show_message(web, 404, link ? "link_withdrawn" : "not_found", NULL);
        return;
    }
    if (!page->is_signed_in && request->closed_at &&
        web->steady_now - (request->closed_at + request->clock_set_back) >
            LINK_LIFETIME_AFTER_CLOSE) {
        web_show_message(web, 410, "link_old", NULL);
        return;
    }
    bool has_own_link = link && g_str_equal(link->person->id, page->actor->id);
    page->request = request;
    page->path = arena_printf(web->arena, "%s/%s", link ? "d" : "requests", web->call->part);
    page->via = page->is_signed_in && (!has_own_link ||
                                       request->policy_result.settings.decide_via & ONLY(VIA_WEB))
                    ? VIA_WEB
                    : VIA_LINK;
    page->is_superseded = link && page->via == VIA_LINK && link->version != request->version;
    /* The user is signed in as someone who may not see this request, so their sign-in must not
     * unmask any values. */
    if (!page->is_signed_in)
        web->person = NULL;
    page->card = web_card(web, request, page->via);
    if (web->is_post)
        handle_form(web, db);
    else
        show(web, db, 200, NULL);
}

static void on_decided(const CommandOutcome *outcome, void *data)
{
    WebRequest *web = data;
    const RequestPage *page = web->data;
    if (outcome->error)
        web_show_error(web, outcome->error, page->path);
    else
        web_redirect(web, page->path);
    web_send(web);
}

static void apply(const Job *job, void *data, CommandResult *result)
{
    job_apply(job, ((const RequestPage *)((const WebRequest *)data)->data)->event, result);
}

static void act(WebRequest *web)
{
    engine_run_job(web->call->server->engine, apply, on_decided, web);
}

static void record_opening(WebRequest *web)
{
    const RequestPage *page = web->data;
    if (page && page->card && web->status != 303 &&
        !g_str_equal(http_request_method(web->call->http_request), "HEAD"))
        web_record_opened(web, page->card, caller_of(page));
}

static void read_by_link(WebRequest *web, Db *db)
{
    LinkHolder link = link_read(web->config, web->keyring, web->call->part);
    web->before_sending = record_opening;
    if (link.person)
        open_page(web, db, link.request, &link);
    else
        web_show_message(web, 404, "link_wrong", NULL);
}

static void read_signed_in(WebRequest *web, Db *db)
{
    web->before_sending = record_opening;
    if (web->person)
        open_page(web, db, web->call->id, NULL);
    else
        web_ask_sign_in(web, web->call->id);
}

void page_link(RouteCall *call)
{
    web_request_start(call, read_by_link, act);
}

void page_request(RouteCall *call)
{
    web_request_start(call, read_signed_in, act);
}
