/* The report page. Its charts are plain SVG, 100 units high. */
#include "web/web_request.h"

#include "audit/report.h"
#include "audit/stats_format.h"
#include "policy/access.h"
#include "util/form.h"
#include "util/json_write.h"

enum { BAR_PITCH = 10 };

typedef struct {
    Query query;
    const Json *report;
    const Json *periods;
    GString *out;
} ReportPage;

static void put_number(GString *out, const char *key, double number)
{
    json_put_ratio(out, key, (int64_t)(number * 100), 100, 2);
}

/* Writes a line through the periods that have a value. It is scaled to the highest value or, for a
 * rate, to 100%. */
static void put_trend(const ReportPage *page, const Statistic *statistic)
{
    const Json *periods = page->periods;
    double top = statistic->kind == STATISTIC_RATE ? 1 : G_MINDOUBLE;
    FOR_EACH(period, periods->items, periods->length)
        top = MAX(top, statistic_value(statistic, period));
    g_autoptr(GString) path = g_string_new(NULL);
    for (uint32_t i = 0; i < periods->length; i++) {
        double value = statistic_value(statistic, &periods->items[i]);
        if (value >= 0)
            g_string_append_printf(path, "%c%u %.1fh0", path->len ? 'L' : 'M',
                                   i * BAR_PITCH + BAR_PITCH / 2, 100 - 100 * value / top);
    }
    json_put_text(page->out, "trend", path->str);
}

static void put_statistics(const ReportPage *page, const char *key, bool are_columns)
{
    json_open_array(page->out, key);
    FOR_EACH(statistic, statistics, statistic_count) {
        if (!statistic->label || !statistic->heading == are_columns)
            continue;
        json_open_object(page->out, NULL);
        json_put_text(page->out, "label", statistic->label);
        json_put_text(
            page->out, "value",
            statistic_text(page->query.arena, statistic, json_get(page->report, "total")));
        if (are_columns)
            put_trend(page, statistic);
        json_close_object(page->out);
    }
    json_close_array(page->out);
}

static void put_bar(const ReportPage *page, const Json *period, int64_t max)
{
    GString *out = page->out;
    Arena *arena = page->query.arena;
    const Json *outcomes = json_get(period, "outcomes");
    int64_t all = json_get_int(period, "requests");
    int64_t by_policy =
        json_get_int(outcomes, "approved_by_policy") + json_get_int(outcomes, "rejected_by_policy");
    int64_t by_people = 0;
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        by_people +=
            OUTCOMES_BY_PERSON & ONLY(outcome) ? json_get_int(outcomes, outcome_names[outcome]) : 0;
    json_open_object(out, NULL);
    json_put_int(out, "x", (period - page->periods->items) * BAR_PITCH + 1);
    json_put_text(out, "label", period_text(arena, page->report, period, page->query.zone));
    json_put_text(out, "value", count_text(arena, all));
    /* The three bars overlap. Each starts at the baseline, and the tallest is drawn first. */
    put_number(out, "all", 100 * (double)all / (double)max);
    put_number(out, "decided", 100 * (double)(by_policy + by_people) / (double)max);
    put_number(out, "by_policy", 100 * (double)by_policy / (double)max);
    json_close_object(out);
}

static void put_bars(const ReportPage *page)
{
    const Json *periods = page->periods;
    Arena *arena = page->query.arena;
    int64_t max = 1;
    FOR_EACH(period, periods->items, periods->length)
        max = MAX(max, json_get_int(period, "requests"));
    json_put_int(page->out, "width", (int64_t)periods->length * BAR_PITCH);
    json_put_text(page->out, "most", count_text(arena, max));
    json_put_text(page->out, "first",
                  period_text(arena, page->report, periods->items, page->query.zone));
    json_put_text(
        page->out, "last",
        period_text(arena, page->report, &periods->items[periods->length - 1], page->query.zone));
    json_open_array(page->out, "bars");
    FOR_EACH(period, periods->items, periods->length)
        put_bar(page, period, max);
    json_close_array(page->out);
}

/* Returns this report's query string with one more filter. Returns NULL for a row that does not
 * stand for a single name, whose label is in parentheses. */
static const char *narrowed_query(const ReportPage *page, const char *key, const char *name)
{
    Arena *arena = page->query.arena;
    const Json *given = json_with(arena, page->query.given, key, json_new_string(arena, name));
    const char **pairs = ARENA_NEW(arena, const char *, 2 * given->length + 1);
    for (size_t i = 0; i < given->length; i++) {
        pairs[2 * i] = given->members[i].key;
        pairs[2 * i + 1] = given->members[i].value.text;
    }
    return *name == '(' ? NULL : form_write(arena, pairs);
}

/* Writes the column headings if `stats` is NULL. */
static void put_cells(const ReportPage *page, const char *key, const Json *stats)
{
    json_open_array(page->out, key);
    FOR_EACH(statistic, statistics, statistic_count) {
        if (!statistic->heading)
            continue;
        json_open_object(page->out, NULL);
        json_put_text(page->out, "value",
                      stats ? statistic_text(page->query.arena, statistic, stats)
                            : statistic->heading);
        json_close_object(page->out);
    }
    json_close_array(page->out);
}

/* `key` is NULL for the table of periods. */
static void put_table(const ReportPage *page, const Json *rows, const char *key)
{
    GString *out = page->out;
    json_open_object(out, NULL);
    json_put_text(out, "by", key ? key : json_get_text(page->report, "unit"));
    json_open_array(out, "rows");
    FOR_EACH(row, rows->items, rows->length) {
        if (!json_get_int(row, "requests"))
            continue;
        const char *name =
            key ? json_get_text(row, key)
                : period_text(page->query.arena, page->report, row, page->query.zone);
        json_open_object(out, NULL);
        json_put_text(out, "label", name);
        json_put_text(out, "narrowed", key ? narrowed_query(page, key, name) : NULL);
        put_cells(page, "cells", row);
        json_close_object(out);
    }
    json_close_array(out);
    json_close_object(out);
}

static void put_report(ReportPage *page)
{
    GString *out = page->out;
    Arena *arena = page->query.arena;
    const Json *report = page->report;
    const Json *advice = json_get(report, "advice");
    page->periods = json_get(report, "over_time");
    json_put_text(out, "span", span_text(arena, report, page->query.zone));
    json_put_bool(out, "has_requests", json_get_int(json_get(report, "total"), "requests"));
    json_put_text(out, "unit", json_get_text(report, "unit"));
    json_put_text(out, "handoffs", handoffs_text(arena, json_get(report, "total")));
    json_put_text(
        out, "review",
        arena_take(arena, duration_describe(json_get_int(report, "review_seconds") * SECOND)));
    json_open_array(out, "advice");
    FOR_EACH(sentence, advice->items, advice->length) {
        json_open_object(out, NULL);
        json_put_text(out, "text", sentence->text);
        json_close_object(out);
    }
    json_close_array(out);
    put_statistics(page, "tiles", true);
    put_statistics(page, "facts", false);
    put_bars(page);
    put_cells(page, "headings", NULL);
    json_open_array(out, "tables");
    put_table(page, json_get(report, "by_type"), "type");
    put_table(page, json_get(report, "by_agent"), "agent");
    put_table(page, page->periods, NULL);
    json_close_array(out);
}

/* Uses the time zone of the user's own calendar, or else of a group that they belong to. */
static GTimeZone *zone_of(const WebRequest *web)
{
    const Calendar *calendar = web->person->schedule.calendar;
    FOR_EACH_NAME(name, directory_group_names(web->arena, web->config->directory))
        if (!calendar && access_is_member(web->config, name, NULL, web->person->id))
            calendar = directory_group(web->config->directory, name)->calendar;
    return calendar_zone(calendar);
}

static void read_report(WebRequest *web, Db *db)
{
    if (!web->person) {
        web_ask_sign_in(web, 0);
        return;
    }
    Arena *arena = web->arena;
    g_autoptr(GString) out = g_string_new(NULL);
    ReportPage page = {{arena, web->config, web_caller(web),
                        acl_filter_for(arena, web->config, web_caller(web)), web->now, zone_of(web),
                        .given = json_read_own(arena, "{}")},
                       .out = out};
    FOR_EACH_NAME(name, NAMES(REPORT_FILTERS))
        if (web_field(web, name))
            page.query.given = vars_with_text(arena, page.query.given, name, web_field(web, name));

    g_autoptr(GError) error = NULL;
    g_autoptr(GString) report = g_string_new(NULL);
    json_open_object(out, NULL);
    json_put(out, "given", page.query.given);
    json_put_bool(out, "sees_all", page.query.acl.sees_all);
    if (report_put(report, &page.query, db, &error)) {
        page.report = json_reread(arena, report);
        put_report(&page);
    }
    json_put_text(out, "problem", error ? error->message : NULL);
    json_close_object(out);
    web_page(web, error ? problem_status(error) : 200, "report.html", json_reread(arena, out),
             NULL);
}

void page_report(RouteCall *call)
{
    call->is_slow_read = true;
    web_request_start(call, read_report, NULL);
}
