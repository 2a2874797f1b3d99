#include "directory/calendar.h"

#include "util/arena.h"

enum { MAX_DAYS_SEARCHED = 5 * 366, EPOCH_WEEKDAY = 3 /* 1970-01-01 was a Thursday. */ };

GTimeZone *calendar_zone(const Calendar *calendar)
{
    static GTimeZone *utc;
    if (g_once_init_enter(&utc))
        g_once_init_leave(&utc, g_time_zone_new_utc());
    return calendar ? calendar->zone : utc;
}

static Duration offset_at(GTimeZone *zone, Instant at)
{
    int interval = g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, at / SECOND);
    return g_time_zone_get_offset(zone, interval) * SECOND;
}

static Day day_of(GTimeZone *zone, Instant at)
{
    return (Day)((at + offset_at(zone, at)) / DAY);
}

typedef enum { FIRST_TIME, LAST_TIME } Occurrence;

/* Converts a local time to an instant. When clocks go back, a local time occurs twice, and `which`
 * selects the occurrence. When clocks go forward, a skipped time becomes the first instant after
 * the gap. */
static Instant instant_of(GTimeZone *zone, Day day, int minute, Occurrence which)
{
    Instant local = day * DAY + minute * MINUTE;
    Duration offset = offset_at(zone, which == FIRST_TIME ? local - DAY : local + DAY);
    if (offset_at(zone, local - offset) == offset)
        return local - offset;
    gint64 seconds = local / SECOND;
    int interval = g_time_zone_adjust_time(zone, G_TIME_TYPE_STANDARD, &seconds);
    return (seconds - g_time_zone_get_offset(zone, interval)) * SECOND;
}

static bool days_contain(Days days, Day day)
{
    FOR_EACH(range, days.ranges, days.count)
        if (range->first <= day && day <= range->last)
            return true;
    return false;
}

static bool opening_on(const Calendar *calendar, Day day, Instant at, OpenInterval *opening)
{
    GTimeZone *zone = calendar_zone(calendar);
    int weekday = (day + EPOCH_WEEKDAY) % 7;
    Shift whole_day = {weekday, 0, DAY / MINUTE};
    bool has_hours = calendar && calendar->shift_count;
    const Shift *shifts = has_hours ? calendar->shifts : &whole_day;
    int count = has_hours ? calendar->shift_count : 1;

    FOR_EACH(shift, shifts, count) {
        if (shift->weekday != weekday)
            continue;
        Instant from = instant_of(zone, day, shift->from, FIRST_TIME);
        *opening = (OpenInterval){MAX(from, at), instant_of(zone, day, shift->until, LAST_TIME)};
        if (opening->from < opening->until)
            return true;
    }
    return false;
}

OpenInterval schedule_next_opening(const Schedule *schedule, Instant at)
{
    const Calendar *calendar = schedule->calendar;
    if (!calendar && !schedule->away.count)
        return (OpenInterval){at, NEVER};

    /* Start from the previous day: when clocks go back at midnight, that day overlaps the next. */
    Day first = day_of(calendar_zone(calendar), at) - 1;
    for (Day day = first; day < first + MAX_DAYS_SEARCHED; day++) {
        OpenInterval opening;
        bool off = days_contain(schedule->away, day) ||
                   (calendar && days_contain(calendar->holidays, day));
        if (!off && opening_on(calendar, day, at, &opening))
            return opening;
    }
    return (OpenInterval){NEVER, NEVER};
}
