/* Predicts what would happen to a request if there were no earlier requests, every message arrived
 * and nobody answered. It runs the same transitions as the service, so the timing logic exists only
 * once. */
#pragma once

#include "policy/rules.h"

typedef struct {
    Instant at;
    const char *event;      /* queued, notified, reminded, extended, or the final status. */
    const Request *request; /* The request's state at that time. */
    Names via;
    Names people; /* The ids of the people who are at work and would be messaged. */
} TimelineEntry;

typedef struct {
    const Request *submitted; /* The request's state just after submission. */
    PolicyTrace trace;
    GArray *timeline; /* TimelineEntry */
} Forecast;

/* The forecast is allocated in `arena`. A request on the route `sample` is assumed to be picked for
 * a check. Fails if the service would refuse the request. */
bool forecast_run(Arena *arena, const Config *config, const Submission *submission, Instant at,
                  Forecast *forecast, GError **error);
