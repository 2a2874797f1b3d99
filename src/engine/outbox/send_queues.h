/* The in-memory state of the outbox's send queues, which belongs to the writer's thread. */
#pragma once

#include "engine/outbox/attempt.h"

#define MAX_RETRY_DELAY HOUR

typedef struct SendScheduler SendScheduler;

typedef struct {
    const char *name;  /* Interned. */
    SendLimits limits; /* The limits as of the last time that the queue was filled. */
    int in_flight;
    Instant due_at;
    Instant paused_until;
    /* The pause is so long that messages fail without being sent, so other channels get tried. */
    bool is_suspended;
    /* When all sends so far would have finished if they were spaced at the rate limit. */
    Instant rate_limited_until;
} SendQueue;

struct SendScheduler {
    GPtrArray *all;
    GHashTable *by_name;
    GQueue attempts; /* Those in flight, the oldest lease first. */
    size_t size_in_flight;
};

SendScheduler *scheduler_new(void);
void scheduler_free(SendScheduler *scheduler);

/* Notes that the named send queue may have a message due at `at`. */
void scheduler_wake(SendScheduler *scheduler, const char *name, Instant at);

/* Call the first when an attempt's lease has been committed, and the second when the attempt
 * ends. */
void scheduler_note_started(SendScheduler *scheduler, SendAttempt *attempt, Instant now);
void scheduler_note_ended(SendScheduler *scheduler, SendAttempt *attempt, Instant now);

/* The memory used by the requests that are being sent. */
size_t scheduler_size_in_flight(const SendScheduler *scheduler);
