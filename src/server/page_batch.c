/* POST /batch: shows each chosen action whole, and then decides them all, one command each. */
#include "server/visit.h"

#include "core/fields.h"
#include "core/people.h"
#include "engine/transaction.h"
#include "store/requests.h"

#include <string.h>

enum { LARGEST_BATCH = 50 };

typedef struct {
    const Card *card;
    Event *event;
    const Request *after; /* One of these two, once it has been decided. */
    const char *problem;
} Pick;

/* The requests that were ticked, as an array of Pick. Each event has the version that was on the
 * page. */
static GArray *read_picks(Visit *visit, Db *db)
{
    GArray *picks = arena_adopt(visit->arena, g_array_new(FALSE, FALSE, sizeof(Pick)),
                                (GDestroyNotify)g_array_unref);
    size_t size = 0;
    for (Names field = visit->fields;
         field && *field && picks->len < LARGEST_BATCH && size < 2 * (size_t)LARGEST_BODY;
         field += 2) {
        RequestId id;
        int version;
        if (!g_str_equal(field[0], "pick") || !subject_read(field[1], &id, &version))
            continue;
        g_autoptr(RequestRef) request = requests_load(db, id, NULL);
        if (!request || !people_may_see(visit->config, request, visit_caller(visit)))
            continue;
        size += strlen(request->submission->body);
        Pick pick = {visit_card(visit, request, WAY_WEB),
                     .event =
                         arena_adopt(visit->arena, event_new(EVENT_DECIDE, visit_caller(visit), id),
                                     (GDestroyNotify)event_free)};
        pick.event->way = WAY_WEB;
        pick.event->credential = visit_credential(visit);
        pick.event->is_signed_in = pick.event->is_in_batch = true;
        pick.event->version = version;
        g_array_append_val(picks, pick);
    }
    return picks;
}

static void show(Visit *visit, const GArray *picks, bool is_done)
{
    Arena *arena = visit->arena;
    g_autoptr(GString) items = g_string_new(NULL);
    FOR_EACH(pick, &g_array_index(picks, Pick, 0), picks->len) {
        const Card *card = pick->card;
        const Json *words = words_with_text(
            arena, words_with_flag(arena, card->words, "done", is_done), "problem", pick->problem);
        const Slot slots[] = {{"action", is_done ? "" : lines_html(&card->lines.subject, false)},
                              {"claims", is_done ? "" : lines_html(&card->lines.claims, false)},
                              {0}};
        g_string_append(items, visit_render(visit, "pick.html", words, slots));
    }
    const Json *words = words_with_text(arena, words_with_flag(arena, NULL, "done", is_done),
                                        "count", arena_printf(arena, "%u", picks->len));
    guint ticked = 0;
    for (Names field = visit->fields; *field; field += 2)
        ticked += g_str_equal(*field, "pick");
    words = words_with_flag(arena, words, "left_out", ticked > picks->len);
    visit_page(visit, 200, "batch.html", words, (Slot[]){{"listed", items->str}, {0}});
}

static void note_openings(Visit *visit)
{
    const GArray *picks = visit->data;
    FOR_EACH(pick, &g_array_index(picks, Pick, 0), picks->len)
        visit_note_opening(visit, pick->card, visit_caller(visit));
}

static void read_batch(Visit *visit, Db *db)
{
    if (!visit->person) {
        visit_ask_sign_in(visit, 0);
        return;
    }
    GArray *picks = visit->data = read_picks(visit, db);
    const char *word = visit_field(visit, "decision");
    int decision = word ? keyword_find(decision_names, word) : -1;
    if (!picks->len) {
        visit_explain(visit, 422, "nothing_picked", NULL);
    } else if (decision != DECISION_APPROVE && decision != DECISION_REJECT) {
        visit->before_sending = note_openings;
        show(visit, picks, false);
    }
    g_autofree char *comment = visit_field(visit, "comment")
                                   ? text_shorten(visit_field(visit, "comment"), LONGEST_REMARK)
                                   : NULL;
    FOR_EACH(pick, &g_array_index(picks, Pick, 0), picks->len) {
        pick->event->decision = decision == DECISION_APPROVE ? DECISION_APPROVE : DECISION_REJECT;
        pick->event->comment = arena_text(pick->event->arena, comment);
    }
}

static void apply_all(Transaction *transaction, void *data, Result *result G_GNUC_UNUSED)
{
    Visit *visit = data;
    GArray *picks = visit->data;
    FOR_EACH(pick, &g_array_index(picks, Pick, 0), picks->len) {
        g_auto(Result) own = {0};
        transaction_apply(transaction, pick->event, &own);
        pick->problem = own.error ? arena_text(visit->arena, own.error->message) : NULL;
        pick->after = own.request;
        if (own.request)
            arena_keep(visit->arena, own.request->arena);
    }
}

static void on_decided(const Outcome *outcome, void *data)
{
    Visit *visit = data;
    GArray *picks = visit->data;
    if (outcome->error) {
        visit_refuse(visit, outcome->error, NULL);
    } else {
        FOR_EACH(pick, &g_array_index(picks, Pick, 0), picks->len)
            if (pick->after)
                pick->card = visit_card(visit, pick->after, WAY_WEB);
        show(visit, picks, true);
    }
    visit_send(visit);
}

static void act(Visit *visit)
{
    engine_run_job(visit->call->server->engine, apply_all, on_decided, visit);
}

void page_batch(Call *call)
{
    visit_start(call, read_batch, act);
}
