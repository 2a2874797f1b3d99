/* The report's statistics for one set of requests. docs/report.md defines each of them. */
#pragma once

#include "store/queries/search.h"

/* Times to decision are counted in whole seconds, rounded up to two significant digits. */
enum { TIME_BUCKETS = 100 + 90 * 7, MAX_HANDOFF_REASONS = 20 };

typedef struct {
    const char *reason;
    int64_t count;
} HandoffCount;

typedef struct {
    int64_t requests;
    int64_t outcomes[OUTCOME_COUNT];
    int64_t traits[TRAIT_COUNT];
    int64_t approved; /* This count and the next include only requests that a person decided. */
    int64_t modified;
    int64_t incidents_after_person;
    int64_t not_reported_as_run;
    int64_t reviews;
    int64_t decided;
    Duration total_decision_time;
    uint32_t time_histogram[TIME_BUCKETS];
    HandoffCount handoffs[MAX_HANDOFF_REASONS + 1]; /* The last slot counts all further reasons. */
} Stats;

/* Adds one request to the statistics. Hand-off reasons are copied into `arena`. */
void stats_add(Stats *stats, Arena *arena, const Summary *summary);

/* Writes the statistics into an open JSON object. */
void stats_put(GString *out, const Stats *stats, Duration review_time);
