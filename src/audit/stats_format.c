#include "audit/stats_format.h"

#include "audit/period.h"
#include "util/text.h"

const Statistic statistics[] = {
    {"Requests", "Requests", "requests", STATISTIC_COUNT},
    {"Automatic", "Settled by the policy", "rates.automation", STATISTIC_RATE},
    {"Approved", "Approved unchanged", "rates.approval", STATISTIC_RATE},
    {"Modified", "Modified", "rates.modification", STATISTIC_RATE},
    {"Escalated", "Escalated", "rates.escalation", STATISTIC_RATE},
    {"Expired", "Expired", "rates.expiry", STATISTIC_RATE},
    {"Median", "Median time to decision", "seconds_to_decision.median", STATISTIC_TIME},
    {"Hours", "Reviewer hours", "reviewer_hours", STATISTIC_HOURS},
    {"Incidents", NULL, "incidents", STATISTIC_COUNT},
    {NULL, "Nine in ten decided within", "seconds_to_decision.p90", STATISTIC_TIME},
    {NULL, "Interruptions saved by grants", "interruptions_saved", STATISTIC_COUNT},
    {NULL, "Approvals too quick to have been read", "too_quick", STATISTIC_COUNT},
    {NULL, "Reviews marked as not needed", "not_needed", STATISTIC_COUNT},
    {NULL, "Incidents after a person's approval", "incidents.after_person", STATISTIC_COUNT},
    {NULL, "Incidents after the policy's approval", "incidents.after_policy", STATISTIC_COUNT},
    {NULL, "Approvals never reported as run", "not_reported_as_run", STATISTIC_COUNT},
    {NULL, "Executions that failed", "failed", STATISTIC_COUNT},
    {NULL, "Still pending", "outcomes.pending", STATISTIC_COUNT},
};
const size_t statistic_count = G_N_ELEMENTS(statistics);

double statistic_value(const Statistic *statistic, const Json *stats)
{
    const Json *value = json_find(stats, statistic->path);
    if (!json_is(value, JSON_OBJECT))
        return value ? g_ascii_strtod(value->text, NULL) : -1;
    double sum = 0;
    FOR_EACH(member, value->members, value->length)
        sum += g_ascii_strtod(member->value.text, NULL);
    return sum;
}

const char *count_text(Arena *arena, int64_t count)
{
    return count < 1000 ? arena_printf(arena, "%d", (int)count)
                        : arena_printf(arena, "%s,%03d", count_text(arena, count / 1000),
                                       (int)(count % 1000));
}

const char *statistic_text(Arena *arena, const Statistic *statistic, const Json *stats)
{
    double value = statistic_value(statistic, stats);
    if (value < 0)
        return "-";
    if (statistic->kind == STATISTIC_COUNT)
        return count_text(arena, (int64_t)value);
    if (statistic->kind == STATISTIC_TIME)
        return arena_take(arena, duration_describe((Duration)value * SECOND));
    if (statistic->kind == STATISTIC_HOURS)
        return arena_printf(arena, "%.1f", value);
    /* Never round a rate to 0% or 100% unless it is exactly that. */
    return arena_printf(arena, "%.1f%%",
                        value > 0 && value < 1 ? CLAMP(value * 100, 0.1, 99.9) : value * 100);
}

const char *handoffs_text(Arena *arena, const Json *stats)
{
    const Json *handoffs = json_get(stats, "handoffs");
    const char *text = NULL;
    FOR_EACH(reason, handoffs->members, handoffs->length)
        text = arena_printf(arena, "%s%s%s %s", text ? text : "", text ? ", " : "",
                            reason->value.text, reason->key);
    return text;
}

static const char *time_text(Arena *arena, const char *rfc3339, Duration offset, GTimeZone *zone,
                             const char *format)
{
    Instant at = 0;
    instant_parse(rfc3339, NULL, &at);
    return arena_take(arena, instant_format(at + offset, zone, format));
}

const char *period_text(Arena *arena, const Json *report, const Json *period, GTimeZone *zone)
{
    static const char *const formats[] = {[UNIT_HOUR] = "%a %H:%M",
                                          [UNIT_DAY] = "%a %-d %b",
                                          [UNIT_WEEK] = "%-d %b %Y",
                                          [UNIT_MONTH] = "%b %Y",
                                          [UNIT_YEAR] = "%Y"};
    int unit = keyword_find(unit_names, json_get_text(report, "unit"));
    return time_text(arena, json_get_text(period, "start"), 0, zone, formats[MAX(unit, 0)]);
}

const char *span_text(Arena *arena, const Json *report, GTimeZone *zone)
{
    return arena_printf(
        arena, "%s to %s", time_text(arena, json_get_text(report, "since"), 0, zone, "%-d %b %Y"),
        time_text(arena, json_get_text(report, "until"), -1, zone, "%-d %b %Y (%Z)"));
}
