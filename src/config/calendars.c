/* Loads the `calendars` section, and parses dates, weekdays and working hours. */
#include "config/loader.h"

#include "util/zone.h"
#include <stdio.h>

#include <string.h>
#include <time.h>

enum { MINUTES_PER_DAY = DAY / MINUTE };

/* Splits "a-b" at the first `separator`, which may also be written "–" or " to ". */
static GStrv split_range(const char *text, const char *separator)
{
    g_autoptr(GString) plain = g_string_new(text);
    g_string_replace(plain, "–", separator, 1);
    g_string_replace(plain, " to ", separator, 1);
    GStrv ends = g_strsplit(plain->str, separator, 2);
    for (GStrv end = ends; *end; end++)
        g_strstrip(*end);
    return ends;
}

static bool parse_as_any(const char *text, Names formats, struct tm *parts)
{
    FOR_EACH_NAME(format, formats) {
        *parts = (struct tm){0};
        const char *end = strptime(text, format, parts);
        if (end && !*end)
            return true;
    }
    return false;
}

/* Accepts only unambiguous formats: those with the year first, or with the month as a name. */
static bool parse_day(const char *text, Day *day)
{
    struct tm parts;
    Names formats =
        NAMES("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d-%b-%Y", "%b %d %Y", "%b %d, %Y");
    if (!parse_as_any(text, formats, &parts) || parts.tm_year < 70 ||
        !g_date_valid_dmy(parts.tm_mday, parts.tm_mon + 1, parts.tm_year + 1900))
        return false;
    *day = (Day)(timegm(&parts) * SECOND / DAY);
    return true;
}

Days load_days(Loader *loader, Setting list)
{
    Settings items = setting_items(list);
    DayRange *ranges = ARENA_NEW(loader->arena, DayRange, items.count);
    for (int i = 0; i < items.count; i++) {
        const char *text = setting_text(items.items[i]);
        if (!text)
            break;
        g_auto(GStrv) ends = split_range(text, "..");
        if (!parse_day(ends[0], &ranges[i].first) ||
            !parse_day(ends[ends[1] != NULL], &ranges[i].last))
            setting_error(items.items[i],
                          "\"%s\" is not a date or a range. Put the year first, as in "
                          "2027-02-08 or 2027-03-01..2027-03-12.",
                          text);
        else if (ranges[i].last < ranges[i].first)
            setting_error(items.items[i], "\"%s\" ends before it starts.", text);
    }
    return (Days){ranges, items.count};
}

static int parse_weekday(const char *text)
{
    struct tm parts;
    return parse_as_any(text, NAMES("%a"), &parts) ? (parts.tm_wday + 6) % 7 : -1;
}

static EnumSet load_weekdays(Setting entry)
{
    EnumSet weekdays = 0;
    g_auto(GStrv) ranges = g_strsplit(entry.name, ",", -1);
    FOR_EACH_NAME(range, (Names)ranges) {
        g_auto(GStrv) ends = split_range(range, "-");
        int day = ends[0] ? parse_weekday(ends[0]) : -1;
        int last = ends[0] && ends[1] ? parse_weekday(ends[1]) : day;
        if (day < 0 || last < 0) {
            setting_error(entry, "These are not days of the week, such as mon-fri or sat.");
            return 0;
        }
        for (weekdays |= ONLY(day); day != last; weekdays |= ONLY(day))
            day = (day + 1) % 7;
    }
    return weekdays;
}

static int parse_minute(const char *text)
{
    struct tm parts;
    if (g_str_equal(text, "24:00"))
        return MINUTES_PER_DAY;
    if (!parse_as_any(text, NAMES("%H:%M", "%H.%M", "%I:%M %p", "%I %p"), &parts))
        return -1;
    return parts.tm_hour * 60 + parts.tm_min;
}

static void add_shifts(GArray *shifts, Setting setting, EnumSet weekdays)
{
    const char *text = setting_text(setting);
    if (!text)
        return;
    g_auto(GStrv) ends = split_range(text, "-");
    int from = parse_minute(ends[0]);
    int until = ends[1] ? parse_minute(ends[1]) : -1;
    if (from < 0 || until < 0 || from == until || from == MINUTES_PER_DAY) {
        setting_error(setting,
                      "\"%s\" is not a range of hours, such as 09:00-18:00, 22:00-06:00 or "
                      "00:00-24:00.",
                      text);
        return;
    }
    for (int day = 0; day < 7; day++) {
        Shift today = {day, from, until < from ? MINUTES_PER_DAY : until};
        Shift tomorrow = {(day + 1) % 7, 0, until};
        if (weekdays & ONLY(day))
            g_array_append_val(shifts, today);
        if (weekdays & ONLY(day) && until < from)
            g_array_append_val(shifts, tomorrow);
    }
}

static int compare_shifts(const void *a, const void *b)
{
    return ((const Shift *)a)->from - ((const Shift *)b)->from;
}

static void load_hours(Loader *loader, Setting hours, Calendar *calendar)
{
    g_autoptr(GArray) shifts = g_array_new(FALSE, FALSE, sizeof(Shift));
    Settings entries = setting_entries(hours);
    FOR_EACH(entry, entries.items, entries.count) {
        EnumSet weekdays = load_weekdays(*entry);
        Settings ranges = setting_items(*entry);
        if (!ranges.count)
            setting_error(*entry,
                          "These days have no hours. Write a range, such as mon-fri, or put "
                          "quotes around a list, such as \"mon,wed\".");
        FOR_EACH(range, ranges.items, ranges.count)
            add_shifts(shifts, *range, weekdays);
    }
    if (setting_given(hours) && !shifts->len)
        setting_error(
            hours,
            "This calendar would never open. To keep it open at all times, leave out `hours`.");
    g_array_sort(shifts, compare_shifts);
    calendar->shifts = arena_copy(loader->arena, shifts->data, shifts->len * sizeof(Shift));
    calendar->shift_count = (int)shifts->len;
}

static GTimeZone *load_zone(Loader *loader, Setting setting, GHashTable *known)
{
    const char *name = setting_text(setting);
    if (name && strpbrk(name, G_CSET_DIGITS) && !strchr(name, '/') &&
        !g_hash_table_contains(known, name))
        setting_error(setting, "\"%s\" is an offset. Give an IANA name, such as Asia/Ho_Chi_Minh.",
                      name);
    const char *listed = setting_lookup_name(setting, name, known, "IANA time zone");
    GTimeZone *zone = listed ? g_time_zone_new_identifier(listed) : NULL;
    if (!zone) {
        setting_error(setting, "This zone cannot be read. Is the package tzdata installed?");
        return NULL;
    }
    return arena_adopt(loader->arena, zone, (GDestroyNotify)g_time_zone_unref);
}

void load_calendars(Loader *loader, Setting section)
{
    Settings entries = load_named(section);
    g_autoptr(GHashTable) zones = entries.count ? zone_names() : NULL;
    FOR_EACH(entry, entries.items, entries.count) {
        setting_allow_keys(*entry, NAMES("zone", "hours", "holidays"));
        Calendar *calendar = ARENA_NEW(loader->arena, Calendar, 1);
        calendar->name = entry->name;
        calendar->zone = load_zone(loader, setting_require(*entry, "zone"), zones);
        calendar->holidays = load_days(loader, setting_get(*entry, "holidays"));
        load_hours(loader, setting_get(*entry, "hours"), calendar);
        g_hash_table_insert(loader->calendars, (void *)entry->name, calendar);
    }
}
