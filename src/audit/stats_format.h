/* A report's figures as a person reads them, for the terminal and the page alike. */
#pragma once

#include "util/json.h"

typedef enum { STATISTIC_COUNT, STATISTIC_RATE, STATISTIC_TIME, STATISTIC_HOURS } StatisticKind;

typedef struct {
    const char *heading; /* For a column; NULL if it is shown only for the total. */
    const char *label;
    const char *path; /* In the figures' JSON. An object stands for the sum of its members. */
    StatisticKind kind;
} Statistic;

extern const Statistic statistics[];
extern const size_t statistic_count;

/* Below zero if there is nothing to measure. */
double statistic_value(const Statistic *statistic, const Json *stats);

/* Such as "1,204", "97.5%" or "4m10s"; "-" if there is nothing to measure. */
const char *statistic_text(Arena *arena, const Statistic *statistic, const Json *stats);
const char *count_text(Arena *arena, int64_t count);

/* Such as "3 budget, 1 max_steps"; NULL if there were none. */
const char *handoffs_text(Arena *arena, const Json *stats);

/* One of `over_time`, such as "Tue 12 Jan"; and the whole report's days. */
const char *period_text(Arena *arena, const Json *report, const Json *period, GTimeZone *zone);
const char *span_text(Arena *arena, const Json *report, GTimeZone *zone);
