/* The inbox, with its queued requests and its history; and one row of it, for live updates. */
#include "server/visit.h"

#include "base/form.h"
#include "core/people.h"
#include "store/audit.h"
#include "store/listing.h"

#include <string.h>

enum { ROWS_A_PAGE = 50 };

static const char *const tabs[] = {"waiting", "queued", "history", NULL};
enum { TAB_WAITING, TAB_QUEUED, TAB_HISTORY };

typedef struct {
    const Visit *visit;
    char *folded;
} Search;

/* On what this person is shown, or searching would tell them what is masked. */
static bool has_text(const Request *request, void *data)
{
    const Search *search = data;
    g_autoptr(Arena) arena = arena_new();
    Audience audience = {search->visit->config, .viewer = visit_caller(search->visit),
                         .now = search->visit->now};
    CardLines lines = card_lines(arena, card_view(arena, request, &audience), G_MAXUINT);
    g_autofree char *shown = text_fold(
        arena_printf(arena, "%s\n%s\n%s\n%s", request_id_text(request->id).text, request->agent,
                     lines_text(&lines.subject), lines_text(&lines.claims)));
    return strstr(shown, search->folded);
}

static const char *chosen(const Visit *visit, const char *name, Names keywords)
{
    int index = visit_field(visit, name) ? keyword_find(keywords, visit_field(visit, name)) : -1;
    return index < 0 ? NULL : keywords[index];
}

static const char *render_row(const Visit *visit, const Request *request)
{
    Arena *arena = visit->arena;
    Audience audience = {visit->config, visit->templates, visit_caller(visit),
                         card_zone(visit->config, request, visit->person), .now = visit->now};
    const Json *view = card_view(arena, request, &audience);
    const Json *target = json_find(view, "action.target");
    bool is_pending = request->status == STATUS_PENDING;
    bool is_theirs = is_pending && people_is_entitled(visit->config, request, visit->person) &&
                     !names_contain(request->deciders, visit->person->id);
    bool can_batch = is_theirs && request->terms.handling.risk != RISK_HIGH &&
                     request->terms.handling.decide_via & ONLY(WAY_WEB) &&
                     request_options(request) & ONLY(DECISION_APPROVE);
    const Json *words = card_words(arena, request, view, &audience);
    words = words_with_text(arena, words, "target",
                            target && target->type <= JSON_STRING
                                ? arena_take(arena, text_shorten(target->text, 60))
                                : NULL);
    words = words_with_text(arena, words, "expires_at", json_get_text(view, "expires_at"));
    words = words_with_text(
        arena, words, "left",
        is_pending ? arena_take(arena, duration_describe(MAX(request->expires_at - visit->now, 0)))
                   : NULL);
    Instant at = is_pending ? request->queued_until : request->closed_at;
    words = words_with_text(
        arena, words, "when",
        at ? arena_take(arena, instant_describe(at / MINUTE * MINUTE, audience.zone)) : NULL);
    words = words_with_flag(arena, words, "is_theirs", is_theirs);
    return visit_render(visit, "row.html", words_with_flag(arena, words, "can_batch", can_batch),
                        NULL);
}

/* The page's own words: which tab and filters are on, and the way to the next page. */
static const Json *words_for(const Visit *visit, const Filter *filter, int tab, Bookmark next)
{
    Arena *arena = visit->arena;
    const char *query = visit_field(visit, "q");
    const Json *words = words_with_text(arena, NULL, "tab", tabs[tab]);
    words = words_with_text(arena, words, "q", query);
    words = words_with_flag(arena, words, "filtered", query || filter->kind || filter->risk);
    FOR_EACH_NAME(on, NAMES(tabs[tab], filter->kind ? filter->kind : "any_kind", filter->risk))
        words = words_with_flag(arena, words, arena_printf(arena, "on_%s", on), true);
    if (!next.id)
        return words;
    g_autofree char *after = bookmark_text(next);
    return words_with_text(
        arena, words, "next",
        form_write(arena, NAMES("tab", tabs[tab], "q", query ? query : "", "kind",
                                filter->kind ? filter->kind : "", "risk",
                                filter->risk ? filter->risk : "", "after", after)));
}

static void read_inbox(Visit *visit, Db *db)
{
    if (!visit->person) {
        visit_ask_sign_in(visit, 0);
        return;
    }
    const char *tab_name = chosen(visit, "tab", tabs);
    int tab = tab_name ? keyword_find(tabs, tab_name) : TAB_WAITING;
    const char *query = visit_field(visit, "q");
    const char *only = visit_field(visit, "only");
    g_autofree char *folded = query ? text_fold(query) : NULL;
    Filter filter = {
        .status = tab == TAB_HISTORY ? NULL : status_names[STATUS_PENDING],
        .stage = (Stage[]){STAGE_WAITING, STAGE_QUEUED, STAGE_CLOSED}[tab],
        .kind = chosen(visit, "kind", kind_names),
        .risk = chosen(visit, "risk", risk_names),
        .id = only ? MAX(request_id_parse(only), 1) : 0,
        .after = bookmark_read(visit_field(visit, "after")),
        .limit = ROWS_A_PAGE,
        .wants = query ? has_text : NULL,
        .data = &(Search){visit, folded},
    };
    g_autoptr(GArray) found = notices_new();
    Bookmark next = listing_requests(db, visit->config, visit_caller(visit), &filter, found);
    g_autoptr(GString) rows = g_string_new(NULL);
    FOR_EACH(notice, &g_array_index(found, Notice, 0), found->len)
        g_string_append(rows, render_row(visit, notice->request));
    if (only) {
        visit->status = 200;
        visit->html = arena_printf(visit->arena, "<ol id=\"rows\">%s</ol>", rows->str);
        return;
    }
    const Json *words =
        words_with_text(visit->arena, words_for(visit, &filter, tab, next), "cursor",
                        arena_printf(visit->arena, "%" G_GINT64_FORMAT, audit_head(db).seq));
    visit_page(visit, 200, "inbox.html",
               words_with_text(visit->arena, words, "now", instant_text(visit->now).text),
               (Slot[]){{"listed", rows->str}, {0}});
}

void page_inbox(Call *call)
{
    visit_start(call, read_inbox, NULL);
}
