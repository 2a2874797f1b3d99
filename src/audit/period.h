/* Parses the start or end of a time period as people type it, and finds calendar boundaries. */
#pragma once

#include "util/instant.h"

typedef enum { EDGE_START, EDGE_END } PeriodEdge;

/* Parses a time, a date, a month, `today`, `yesterday`, or an age such as 7d. With EDGE_END, the
 * period includes the whole of a given day or month. Returns NULL on success, or else the end of a
 * sentence that says what is wrong. */
const char *period_read(const char *text, PeriodEdge edge, GTimeZone *zone, Instant now,
                        Instant *at);

typedef enum { UNIT_HOUR, UNIT_DAY, UNIT_WEEK, UNIT_MONTH, UNIT_YEAR } Unit;
extern const char *const unit_names[];

/* Returns the start of the unit that contains `at`, moved forward by `count` units. Weeks start on
 * Monday. */
Instant period_start(Instant at, Unit unit, int count, GTimeZone *zone);
