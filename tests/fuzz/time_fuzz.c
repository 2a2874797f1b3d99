/* Fuzzes durations and instants. A parsed value must be in range, and must survive being formatted
 * and parsed again. */
#include "harness.h"

#include "util/instant.h"

static void check_duration(Arena *arena, Duration duration)
{
    g_assert(duration >= 0 && duration <= MAX_DURATION);
    Duration again;
    g_assert(duration_parse(arena_printf(arena, "%" G_GINT64_FORMAT "ms", duration), &again));
    g_assert_cmpint(again, ==, duration);

    g_autofree char *rounded = duration_describe(duration);
    g_assert(duration_parse(rounded, &again));
    g_assert(again <= duration && duration - again < MAX(SECOND, duration / 24));
}

static void check_instant(Instant instant, GTimeZone *zone)
{
    g_autofree char *described = instant_describe(instant, zone);
    g_assert(described);
    if (instant <= 0)
        return; /* Such an instant is refused as being in the past, so it is never written. */
    Instant again;
    g_assert(instant_parse(instant_text(instant).text, NULL, &again));
    g_assert_cmpint(again, ==, instant);
}

void fuzz(Arena *arena, const char *text, size_t length G_GNUC_UNUSED)
{
    static GTimeZone *zone;
    if (!zone)
        zone = g_time_zone_new_identifier("America/New_York");
    Duration duration;
    if (duration_parse(text, &duration))
        check_duration(arena, duration);

    Instant local;
    bool is_time = instant_parse(text, zone, &local);
    if (is_time)
        check_instant(local, zone);
    Instant absolute;
    if (instant_parse(text, NULL, &absolute))
        g_assert(is_time && absolute == local);
}
