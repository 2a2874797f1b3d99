/* What this process has committed since it started, for the metrics. */
#pragma once

#include "model/message.h"
#include "policy/outcome.h"

enum { DECISION_BOUNDS = 9 };
extern const Duration decision_bounds[DECISION_BOUNDS];

typedef struct {
    const char *type_name;
    int64_t sends[DELIVERY_FAILED + 1];
    bool is_failing; /* The channel's last send failed. */
} ChannelCounters;

typedef struct {
    int64_t ended[OUTCOME_COUNT];
    /* Histogram of the time that people took to decide. The last bucket has no upper bound. */
    int64_t decided_within[DECISION_BOUNDS + 1];
    Duration total_decision_time;                 /* The sum of those decision times. */
    ChannelCounters channels[CHANNEL_TYPE_COUNT]; /* In the order of their first sends. */
} Counters;

/* For a request that has just closed. */
void counters_note_closed(Counters *counts, const Request *request);
void counters_note_send(Counters *counts, const ChannelType *type, DeliveryStatus delivery);
const ChannelCounters *counters_of_channel(const Counters *counts, const ChannelType *type);
