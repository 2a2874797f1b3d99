/* When a person is at work: weekly hours in a time zone, minus holidays and days away. */
#pragma once

#include "util/instant.h"

typedef int32_t Day; /* A civil date, as days since 1970-01-01. */

typedef struct {
    Day first;
    Day last; /* Inclusive. */
} DayRange;

typedef struct {
    const DayRange *ranges;
    int count;
} Days;

/* Minutes after midnight. `until` is at most 24:00: hours across midnight are two shifts. */
typedef struct {
    int weekday; /* 0 is Monday. */
    int from;
    int until;
} Shift;

typedef struct {
    const char *name;
    GTimeZone *zone;
    const Shift *shifts; /* Sorted by `from`. With none, every hour is open. */
    int shift_count;
    Days holidays;
} Calendar;

/* A holiday or a day away closes the whole date, midnight to midnight, in the calendar's zone.
 * Without a calendar, every hour is open and dates are UTC's. */
typedef struct {
    const Calendar *calendar;
    Days away;
} Schedule;

typedef struct {
    Instant from;
    Instant until;
} OpenInterval;

/* The first open interval that ends after `at`, clipped to start no earlier than `at`. Another
 * interval may follow it without a gap. `from` is NEVER if there is none in the next five years. */
OpenInterval schedule_next_opening(const Schedule *schedule, Instant at);

/* The time zone in which to show times to people on this calendar. The caller must not free it. */
GTimeZone *calendar_zone(const Calendar *calendar);
