/* The report's figures for one set of requests. docs/report.md defines each. */
#pragma once

#include "store/queries/search.h"

/* Times to decision are counted in whole seconds, rounded up to two significant digits. */
enum { TIME_CLASSES = 100 + 90 * 7, MAX_HANDOFF_REASONS = 20 };

typedef struct {
    const char *reason;
    int64_t count;
} HandoffCount;

typedef struct {
    int64_t requests;
    int64_t outcomes[OUTCOME_COUNT];
    int64_t traits[TRAIT_COUNT];
    int64_t approved; /* These two are among those that a person judged. */
    int64_t modified;
    int64_t incidents_after_person;
    int64_t not_reported_as_run;
    int64_t reviews;
    int64_t decided;
    Duration deciding;
    uint32_t times[TIME_CLASSES];
    HandoffCount handoffs[MAX_HANDOFF_REASONS + 1]; /* The last is for all further reasons. */
} Stats;

/* Keeps reasons in `arena`. */
void stats_add(Stats *stats, Arena *arena, const Summary *summary);

/* Into an open object. */
void stats_put(GString *out, const Stats *stats, Duration review_time);
