/* The decision page: by a person's link at /d/TOKEN, or signed in at /requests/ID. */
#include "server/visit.h"

#include "base/form.h"
#include "base/json_write.h"
#include "cards/editable.h"
#include "cards/link.h"
#include "cards/story.h"
#include "core/edit_rules.h"
#include "core/people.h"
#include "core/session.h"
#include "engine/transaction.h"
#include "store/listing.h"
#include "store/requests.h"

#include <string.h>

#define LINK_OUTLIVES_REQUEST_BY (7 * DAY)
enum { MOST_BOXES = 200, LONGEST_TYPED = 200000, ONE_LINE = 60 };

typedef struct {
    const char *path;
    const Request *request;
    const Person *actor;
    Way way;
    bool is_signed_in;
    bool is_superseded; /* The link is for an earlier version. */
    const Card *card;
    Event *event; /* To run. */
} Place;

static Event *event_by(Visit *visit, Event *event)
{
    const Place *page = visit->data;
    if (!event)
        return NULL;
    event->way = page->way;
    event->credential = visit_credential(visit);
    event->is_signed_in = page->is_signed_in;
    return arena_adopt(visit->arena, event, (GDestroyNotify)event_free);
}

static Caller caller_of(const Place *page)
{
    return (Caller){CALLER_PERSON, g_intern_string(page->actor->id)};
}

/* What this person could do now. `if_signed_in` is whether they would have signed in. */
static Set options_for(const Visit *visit, const Place *page, bool if_signed_in)
{
    const Request *request = page->request;
    bool would_be_web = if_signed_in && request->terms.handling.decide_via & ONLY(WAY_WEB);
    Event trial = {.way = would_be_web ? WAY_WEB : page->way, .is_signed_in = if_signed_in};
    if ((page->is_superseded && !would_be_web) ||
        !people_is_entitled(visit->config, request, page->actor) ||
        !(request->terms.handling.decide_via & ONLY(trial.way)))
        return 0;
    Set options = request_options(request);
    if (names_contain(request->deciders, page->actor->id))
        options &= ~(DECISIONS_THAT_SAY_YES & ~ONLY(DECISION_MODIFY));
    return event_is_proven_enough(&trial, &request->terms) ? options
                                                           : options & ~DECISIONS_THAT_SAY_YES;
}

static void put_boxes(GString *out, const Card *card)
{
    const GArray *values = editable_values(card, MOST_BOXES, LONGEST_TYPED);
    json_put_bool(out, "has_boxes", values->len);
    json_open_array(out, "boxes");
    FOR_EACH(editable, &g_array_index(values, Editable, 0), values->len) {
        const Json *value = editable->value;
        json_open_object(out, NULL);
        json_put_text(out, "path", editable->path);
        json_put_text(out, "label", strchr(editable->path, '.') + 1);
        json_put_bool(out, "long", value->length > ONE_LINE || strpbrk(value->text, "\n\t"));
        /* In pieces, since a line break or tab within a value would be shown as an escape. */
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

static const Json *words_for(const Visit *visit, const Place *page)
{
    const Request *request = page->request;
    Set options = options_for(visit, page, page->is_signed_in);
    bool is_pending = request->status == STATUS_PENDING;
    g_autoptr(GString) out = g_string_new(NULL);
    json_open_object(out, NULL);
    json_put_text(out, "here", page->path);
    json_put_text(out, "actor", page->actor->name);
    json_put_text(out, "comment", words_on_one_line(visit->arena, request->comment));
    json_put_text(out, "answer", words_on_one_line(visit->arena, request->answer));
    json_put_bool(out, "superseded", page->is_superseded && is_pending);
    json_put_bool(out, "can_decide", options);
    json_put_bool(out, "has_voted",
                  is_pending && names_contain(request->deciders, page->actor->id));
    json_put_bool(out, "needs_sign_in",
                  !page->is_signed_in && options_for(visit, page, true) & ~options);
    json_put_bool(out, "cannot_decide", is_pending && !options && !options_for(visit, page, true));
    json_put_bool(out, "takes_links",
                  request->terms.handling.decide_via & ONLY(WAY_LINK) &&
                      people_is_entitled(visit->config, request, page->actor));
    json_put_bool(out, "can_resume_late",
                  people_is_entitled(visit->config, request, page->actor) &&
                      session_may_resume_late(request, page->actor, visit->now));
    json_put_bool(out, "can_report",
                  page->is_signed_in && status_permits(request->status) && !request->incident_at);
    for (int decision = 0; decision_names[decision]; decision++)
        json_put_bool(out, arena_printf(visit->arena, "can_%s", decision_names[decision]),
                      options & ONLY(decision));
    if (options & ONLY(DECISION_MODIFY))
        put_boxes(out, page->card);
    put_choices(out, json_get(page->card->view, "choices"));
    json_close_object(out);
    return words_with_all(visit->arena, page->card->words, json_reread(visit->arena, out));
}

static void show(Visit *visit, Db *db, unsigned status, const char *problem)
{
    const Place *page = visit->data;
    const Card *card = page->card;
    const Json *story = story_words(
        visit->arena, listing_story(db, visit->arena, page->request->id), &card->audience);
    const Json *words = words_with_text(
        visit->arena, json_with(visit->arena, words_for(visit, page), "story", story), "problem",
        problem);
    const Slot slots[] = {{"action", lines_html(&card->lines.subject, false)},
                          {"claims", lines_html(&card->lines.claims, false)},
                          {0}};
    visit_page(visit, status, "request.html", words, slots);
}

/* The first half of an edit: the changes are shown, and nothing is sent yet. */
static void show_changes(Visit *visit, Db *db)
{
    const Place *page = visit->data;
    Arena *arena = visit->arena;
    const Json *changes = json_read_own(arena, "{}");
    const Json *edited = page->card->view;
    const GArray *values = editable_values(page->card, MOST_BOXES, LONGEST_TYPED);
    g_autoptr(GError) error = NULL;
    FOR_EACH(editable, &g_array_index(values, Editable, 0), values->len) {
        const char *typed = form_value(visit->fields, editable->path);
        const Json *value = typed && !error ? editable_read(arena, editable, typed, &error) : NULL;
        if (value) {
            changes = json_with(arena, changes, editable->path, value);
            edited = json_with_path(arena, edited, editable->path, value);
        }
    }
    const Json *before = page->card->view;
    if (!error)
        edit_check_values(&page->request->terms.handling,
                          request_undo_edits(arena, before, json_get(before, "edits")), before,
                          edited, &error);
    if (error || !changes->length) {
        show(visit, db, 422,
             error ? error->message
                   : template_phrase(arena, visit->templates, "nothing_changed", NULL));
        return;
    }
    Lines lines = lines_new(arena, G_MAXUINT);
    card_add_action(&lines, 0, json_get(edited, "action"), json_get(page->card->view, "action"));
    const char *text = json_canonical(arena, changes);
    const Json *words = words_with_text(arena, words_for(visit, page), "changes",
                                        arena_take(arena, base64url_encode(text, strlen(text))));
    visit_page(visit, 200, "edit.html", words,
               (Slot[]){{"action", lines_html(&lines, false)}, {0}});
}

/* The form as the API's body, so that it is checked by the same code. */
static const Json *body_of(Visit *visit, const char *decision)
{
    Arena *arena = visit->arena;
    const char *choice =
        g_str_has_prefix(decision, "choice_") ? decision + strlen("choice_") : NULL;
    const Json *choices = json_get(((const Place *)visit->data)->card->view, "choices");
    const Json *chosen =
        choice ? json_child(choices,
                            arena_printf(arena, "%d", (int)g_ascii_strtoll(choice, NULL, 10) - 1))
               : NULL;
    g_autoptr(GString) changes =
        visit_field(visit, "changes") ? base64url_decode(visit_field(visit, "changes")) : NULL;
    g_autoptr(GString) out = g_string_new(NULL);
    json_open_object(out, NULL);
    json_put_text(out, "decision", choice ? decision_names[DECISION_ANSWER] : decision);
    json_put(out, "version", json_read_own(arena, visit_field(visit, "version")));
    json_put_text(out, "comment", visit_field(visit, "comment"));
    json_put(out, "changes", changes ? json_reread(arena, changes) : NULL);
    if (choice)
        json_put(out, "answer", chosen);
    else if (g_str_equal(decision, decision_names[DECISION_ANSWER]))
        json_put_text(out, "answer", visit_field(visit, "answer"));
    json_put_bool(out, "not_needed",
                  g_str_equal(decision, decision_names[DECISION_APPROVE]) &&
                      visit_field(visit, "not_needed"));
    json_close_object(out);
    return json_reread(arena, out);
}

static void take_form(Visit *visit, Db *db)
{
    Place *page = visit->data;
    const char *decision = visit_field(visit, "decision");
    bool is_as_seen =
        g_strcmp0(visit_field(visit, "version"), json_get(page->card->view, "version")->text) == 0;
    /* The event outlives the visit, so it gets an arena of its own. */
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    if (visit_field(visit, "incident") && page->is_signed_in) {
        const Json *body = words_with_text(arena, NULL, "comment", visit_field(visit, "incident"));
        page->event = event_by(
            visit, event_parse_incident(caller_of(page), page->request->id, arena, body, &error));
    } else if (!is_as_seen || page->is_superseded) {
        show(visit, db, 409,
             template_phrase(visit->arena, visit->templates, "changed_meanwhile", NULL));
    } else if (decision && g_str_has_prefix(decision, "choice_") && visit_field(visit, "answer")) {
        show(visit, db, 422, template_phrase(visit->arena, visit->templates, "two_answers", NULL));
    } else if (decision) {
        const Json *body = json_read_own(arena, json_canonical(arena, body_of(visit, decision)));
        page->event = event_by(
            visit, event_parse_decision(caller_of(page), page->request->id, arena, body, &error));
    } else if (visit_field(visit, "editing") &&
               options_for(visit, page, page->is_signed_in) & ONLY(DECISION_MODIFY)) {
        show_changes(visit, db);
    } else {
        show(visit, db, 422,
             template_phrase(visit->arena, visit->templates, "nothing_chosen", NULL));
    }
    if (error)
        show(visit, db, problem_status(error), error->message);
}

static bool may_see(const Visit *visit, const Request *request, const Person *person)
{
    return person && people_may_see(visit->config, request, (Caller){CALLER_PERSON, person->id});
}

static void open_page(Visit *visit, Db *db, RequestId id, const LinkHolder *link)
{
    g_autoptr(RequestRef) request = requests_load(db, id, NULL);
    Place *page = visit->data = ARENA_NEW(visit->arena, Place, 1);
    page->is_signed_in = request && may_see(visit, request, visit->person);
    page->actor = page->is_signed_in ? visit->person : link ? link->person : NULL;
    if (!request || !may_see(visit, request, page->actor)) {
        visit_explain(visit, 404, link ? "link_withdrawn" : "not_found", NULL);
        return;
    }
    if (!page->is_signed_in && request->closed_at &&
        visit->steady_now - (request->closed_at + request->clock_set_back) >
            LINK_OUTLIVES_REQUEST_BY) {
        visit_explain(visit, 410, "link_old", NULL);
        return;
    }
    bool has_own_link = link && link->person == page->actor;
    page->request = request;
    page->path = arena_printf(visit->arena, "%s/%s", link ? "d" : "requests", visit->call->part);
    page->way =
        page->is_signed_in && (!has_own_link || request->terms.handling.decide_via & ONLY(WAY_WEB))
            ? WAY_WEB
            : WAY_LINK;
    page->is_superseded = link && page->way == WAY_LINK && link->version != request->version;
    if (!page->is_signed_in)
        visit->person = NULL; /* Someone else's sign-in unmasks nothing here. */
    page->card = visit_card(visit, request, page->way);
    if (visit->is_post)
        take_form(visit, db);
    else
        show(visit, db, 200, NULL);
}

static void on_decided(const Outcome *outcome, void *data)
{
    Visit *visit = data;
    const Place *page = visit->data;
    if (outcome->error)
        visit_refuse(visit, outcome->error, page->path);
    else
        visit_redirect(visit, page->path);
    visit_send(visit);
}

static void apply(Transaction *transaction, void *data, Result *result)
{
    transaction_apply(transaction, ((const Place *)((const Visit *)data)->data)->event, result);
}

static void act(Visit *visit)
{
    engine_run_job(visit->call->server->engine, apply, on_decided, visit);
}

static void note_opening(Visit *visit)
{
    const Place *page = visit->data;
    if (page && page->card && visit->status != 303 &&
        !g_str_equal(exchange_method(visit->call->exchange), "HEAD"))
        visit_note_opening(visit, page->card, caller_of(page));
}

static void read_by_link(Visit *visit, Db *db)
{
    LinkHolder link = link_read(visit->config, visit->keyring, visit->call->part);
    visit->before_sending = note_opening;
    if (link.person)
        open_page(visit, db, link.request, &link);
    else
        visit_explain(visit, 404, "link_wrong", NULL);
}

static void read_signed_in(Visit *visit, Db *db)
{
    visit->before_sending = note_opening;
    if (visit->person)
        open_page(visit, db, visit->call->id, NULL);
    else
        visit_ask_sign_in(visit, visit->call->id);
}

void page_link(Call *call)
{
    visit_start(call, read_by_link, act);
}

void page_request(Call *call)
{
    visit_start(call, read_signed_in, act);
}
