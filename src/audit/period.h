/* The ends of a stretch of time, as people type them. */
#pragma once

#include "util/instant.h"

typedef enum { EDGE_START, EDGE_END } PeriodEdge;

/* Reads a time, a date, a month, `today`, `yesterday`, or how long ago. As an end, a date or a
 * month includes all of itself. Returns NULL, or else the rest of a sentence that says what is
 * wrong. */
const char *period_read(const char *text, PeriodEdge edge, GTimeZone *zone, Instant now,
                        Instant *at);

typedef enum { UNIT_HOUR, UNIT_DAY, UNIT_WEEK, UNIT_MONTH, UNIT_YEAR } Unit;
extern const char *const unit_names[];

/* When the unit that `at` is in starts, moved on by `count` units. Weeks start on Monday. */
Instant period_start(Instant at, Unit unit, int count, GTimeZone *zone);
