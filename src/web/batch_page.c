/* POST /batch: shows each chosen action whole, and then decides them all, one command each. */
#include "web/web_request.h"

#include "model/fields.h"
#include "policy/access.h"
#include "store/requests.h"

#include <string.h>

enum { MAX_BATCH_SIZE = 50 };

typedef struct {
    const Card *card;
    Event *event;
    const Request *after; /* One of these two, once it has been decided. */
    const char *problem;
} BatchItem;

/* The requests that were ticked, as an array of BatchItem. Each event has the version that was on
 * the page. */
static GArray *read_picks(WebRequest *web, Db *db)
{
    GArray *picks = arena_adopt(web->arena, g_array_new(FALSE, FALSE, sizeof(BatchItem)),
                                (GDestroyNotify)g_array_unref);
    size_t size = 0;
    for (Names field = web->fields;
         field && *field && picks->len < MAX_BATCH_SIZE && size < 2 * (size_t)MAX_BODY_BYTES;
         field += 2) {
        RequestId id;
        int version;
        if (!g_str_equal(field[0], "pick") || !request_version_parse(field[1], &id, &version))
            continue;
        g_autoptr(RequestRef) request = requests_load(db, id, NULL);
        if (!request || !access_may_see(web->config, request, web_caller(web)))
            continue;
        size += strlen(request->submission->body);
        BatchItem pick = {web_card(web, request, VIA_WEB),
                          .event =
                              arena_adopt(web->arena, event_new(EVENT_DECIDE, web_caller(web), id),
                                          (GDestroyNotify)event_free)};
        pick.event->via = VIA_WEB;
        pick.event->credential = web_credential(web);
        pick.event->is_signed_in = pick.event->is_in_batch = true;
        pick.event->version = version;
        g_array_append_val(picks, pick);
    }
    return picks;
}

static void show(WebRequest *web, const GArray *picks, bool is_done)
{
    Arena *arena = web->arena;
    g_autoptr(GString) items = g_string_new(NULL);
    FOR_EACH(pick, &g_array_index(picks, BatchItem, 0), picks->len) {
        const Card *card = pick->card;
        const Json *vars = vars_with_text(arena, vars_with_flag(arena, card->vars, "done", is_done),
                                          "problem", pick->problem);
        const RenderedVariable rendered_vars[] = {
            {"action", is_done ? "" : lines_html(&card->lines.subject, false)},
            {"claims", is_done ? "" : lines_html(&card->lines.claims, false)},
            {0}};
        g_string_append(items, web_render(web, "pick.html", vars, rendered_vars));
    }
    const Json *vars = vars_with_text(arena, vars_with_flag(arena, NULL, "done", is_done), "count",
                                      arena_printf(arena, "%u", picks->len));
    guint ticked = 0;
    for (Names field = web->fields; *field; field += 2)
        ticked += g_str_equal(*field, "pick");
    vars = vars_with_flag(arena, vars, "left_out", ticked > picks->len);
    web_page(web, 200, "batch.html", vars, (RenderedVariable[]){{"listed", items->str}, {0}});
}

static void note_openings(WebRequest *web)
{
    const GArray *picks = web->data;
    FOR_EACH(pick, &g_array_index(picks, BatchItem, 0), picks->len)
        web_record_opened(web, pick->card, web_caller(web));
}

static void read_batch(WebRequest *web, Db *db)
{
    if (!web->person) {
        web_ask_sign_in(web, 0);
        return;
    }
    GArray *picks = web->data = read_picks(web, db);
    const char *word = web_field(web, "decision");
    int decision = word ? keyword_find(decision_names, word) : -1;
    if (!picks->len) {
        web_show_message(web, 422, "nothing_picked", NULL);
    } else if (decision != DECISION_APPROVE && decision != DECISION_REJECT) {
        web->before_sending = note_openings;
        show(web, picks, false);
    }
    g_autofree char *comment = web_field(web, "comment")
                                   ? text_shorten(web_field(web, "comment"), MAX_COMMENT_LENGTH)
                                   : NULL;
    FOR_EACH(pick, &g_array_index(picks, BatchItem, 0), picks->len) {
        pick->event->decision = decision == DECISION_APPROVE ? DECISION_APPROVE : DECISION_REJECT;
        pick->event->comment = arena_text(pick->event->arena, comment);
    }
}

static void apply_all(const Job *job, void *data, CommandResult *result G_GNUC_UNUSED)
{
    WebRequest *web = data;
    GArray *picks = web->data;
    FOR_EACH(pick, &g_array_index(picks, BatchItem, 0), picks->len) {
        g_auto(CommandResult) own = {0};
        job_apply(job, pick->event, &own);
        pick->problem = own.error ? arena_text(web->arena, own.error->message) : NULL;
        pick->after = own.request;
        if (own.request)
            arena_keep(web->arena, own.request->arena);
    }
}

static void on_decided(const CommandOutcome *outcome, void *data)
{
    WebRequest *web = data;
    GArray *picks = web->data;
    if (outcome->error) {
        web_show_error(web, outcome->error, NULL);
    } else {
        FOR_EACH(pick, &g_array_index(picks, BatchItem, 0), picks->len)
            if (pick->after)
                pick->card = web_card(web, pick->after, VIA_WEB);
        show(web, picks, true);
    }
    web_send(web);
}

static void act(WebRequest *web)
{
    engine_run_job(web->call->server->engine, apply_all, on_decided, web);
}

void page_batch(RouteCall *call)
{
    web_request_start(call, read_batch, act);
}
