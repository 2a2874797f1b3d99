/* A report's figures as a person reads them, for the terminal and the page alike. */
#pragma once

#include "util/json.h"

typedef enum { MEASURE_COUNT, MEASURE_RATE, MEASURE_TIME, MEASURE_HOURS } StatisticKind;

typedef struct {
    const char *heading; /* For a column; NULL if it is shown only for the total. */
    const char *label;
    const char *path; /* In the figures' JSON. An object stands for the sum of its members. */
    StatisticKind kind;
} Statistic;

extern const Statistic measures[];
extern const size_t measure_count;

/* Below zero if there is nothing to measure. */
double measure_value(const Statistic *measure, const Json *figures);

/* Such as "1,204", "97.5%" or "4m10s"; "-" if there is nothing to measure. */
const char *measure_text(Arena *arena, const Statistic *measure, const Json *figures);
const char *count_text(Arena *arena, int64_t count);

/* Such as "3 budget, 1 max_steps"; NULL if there were none. */
const char *handoffs_text(Arena *arena, const Json *figures);

/* One of `over_time`, such as "Tue 12 Jan"; and the whole report's days. */
const char *period_text(Arena *arena, const Json *report, const Json *period, GTimeZone *zone);
const char *span_text(Arena *arena, const Json *report, GTimeZone *zone);
