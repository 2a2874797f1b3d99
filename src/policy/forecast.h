/* What would happen to a request with an empty history, if every message arrived and nobody
 * answered. It runs the same steps as the service, so there is no second model of time. */
#pragma once

#include "policy/rules.h"

typedef struct {
    Instant at;
    const char *event;      /* queued, notified, reminded, extended, or the final status. */
    const Request *request; /* As it then stood. */
    Names via;
    Names people; /* The ids of those who are at work to be messaged. */
} TimelineEntry;

typedef struct {
    const Request *submitted; /* As at submission. */
    GArray *trials;           /* RuleResult */
    GArray *timeline;         /* TimelineEntry */
} Forecast;

/* All of it lives in `arena`. A request on the route `sample` is taken to be picked.
 * Fails if the service would refuse the request. */
bool forecast_run(Arena *arena, const Config *config, const Submission *submission, Instant at,
                  Forecast *forecast, GError **error);
