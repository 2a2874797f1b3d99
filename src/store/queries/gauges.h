/* How much is waiting, for the metrics. Each call runs inside the caller's transaction. */
#pragma once

#include "db/db.h"
#include "model/keywords.h"

int64_t gauges_pending(Db *db, Urgency urgency, Instant now);

/* The messages of one lane of the outbox. */
typedef struct {
    const char *send_queue; /* In the arena. */
    int64_t count;
    int64_t failing; /* Those that were tried, and wait to be tried again. */
    Instant oldest;  /* Since when one has been due or failing; 0 if none is. */
} Backlog;

/* An array of Backlog. */
GArray *gauges_outbox(Db *db, Arena *arena, Instant now);
