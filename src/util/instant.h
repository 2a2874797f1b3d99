/* Moments and lengths of time, in milliseconds, and how they are written. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef int64_t Instant; /* Since 1970, UTC. 0 means that there is none. */
typedef int64_t Duration;

#define SECOND ((Duration)1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define MAX_DURATION (3650 * DAY)
#define NEVER INT64_MAX

/* The wall clock. The core never calls this: it is handed the time. */
Instant instant_now(void);

/* Sets this process's clock, but not the machine's: nodes all go by their database's. */
void instant_follow(Instant now);

/* A clock that is never set, for timeouts. Its zero means nothing. */
Instant instant_monotonic(void);

/* RFC 3339, whose seconds may be left out. Text without an offset is read in `zone`, or refused if
 * that is NULL. So is a time after 9999 in UTC, which instant_text() could not write. */
bool instant_parse(const char *text, GTimeZone *zone, Instant *at);

/* RFC 3339 in UTC, with milliseconds unless they are zero. */
typedef struct {
    char text[sizeof "2027-01-12T03:00:00.000Z"];
} InstantText;
InstantText instant_text(Instant at);

/* By a format of g_date_time_format(). Caller frees. */
char *instant_format(Instant at, GTimeZone *zone, const char *format);

/* For a person: "Tue 12 Jan 2027 10:00 +07". Seconds are shown unless they are zero. Caller frees.
 */
char *instant_describe(Instant at, GTimeZone *zone);

/* "90s", "1h30m", "1.5 hours", "3d" or bare seconds, up to MAX_DURATION. */
bool duration_parse(const char *text, Duration *duration);

/* The two largest units, such as "1h30m". Caller frees. */
char *duration_describe(Duration duration);
