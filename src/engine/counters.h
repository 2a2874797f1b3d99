/* What this process has committed since it started, for the metrics. */
#pragma once

#include "model/message.h"
#include "policy/outcome.h"

enum { DECISION_BOUNDS = 9 };
extern const Duration decision_bounds[DECISION_BOUNDS];

typedef struct {
    int64_t ended[OUTCOME_COUNT];
    int64_t decided_within[DECISION_BOUNDS + 1]; /* By people. The last has no bound. */
    Duration deciding;                           /* The sum of those times. */
    int64_t sends[CHANNEL_WEBHOOK + 1][DELIVERY_FAILED + 1];
    bool is_failing[CHANNEL_WEBHOOK + 1]; /* Its last send did not get through. */
} Counters;

/* For a request that has just closed. */
void counters_note_closed(Counters *counts, const Request *request);
void counters_note_send(Counters *counts, ChannelType type, DeliveryStatus delivery);
