/* Counts pending requests and unsent messages, for the metrics. Each call runs inside the caller's
 * transaction. */
#pragma once

#include "db/db.h"
#include "model/keywords.h"

int64_t gauges_pending(Db *db, Urgency urgency, Instant now);

/* The messages in one send queue of the outbox. */
typedef struct {
    const char *send_queue; /* In the arena. */
    int64_t count;
    int64_t failing; /* Messages that failed and are waiting for a retry. */
    Instant oldest;  /* The earliest time since which a message has been due or failing, or 0. */
} Backlog;

/* An array of Backlog. */
GArray *gauges_outbox(Db *db, Arena *arena, Instant now);
