/* The in-memory state of the outbox's send queues, which belongs to the writer's thread. */
#pragma once

#include "engine/outbox/attempt.h"

#define MAX_RETRY_DELAY HOUR

typedef struct SendScheduler SendScheduler;

typedef struct {
    const char *name;  /* Interned. */
    SendLimits limits; /* As when it was last filled. */
    int in_flight;
    Instant due_at;
    Instant paused_until;
    bool is_suspended;   /* For so long that its messages are turned away, and other ways tried. */
    Instant paced_until; /* When all that it has sent would have gone, at its pace. */
} SendQueue;

struct SendScheduler {
    GPtrArray *all;
    GHashTable *by_name;
    GQueue attempts; /* Those in flight, the oldest lease first. */
    size_t size_in_flight;
};

SendScheduler *scheduler_new(void);
void scheduler_free(SendScheduler *scheduler);

/* The lane may have a message due at `at`. */
void scheduler_wake(SendScheduler *scheduler, const char *name, Instant at);

/* Counts an attempt that was committed, and one that has ended. */
void scheduler_note_started(SendScheduler *scheduler, SendAttempt *attempt, Instant now);
void scheduler_note_ended(SendScheduler *scheduler, SendAttempt *attempt, Instant now);

/* The memory of the requests that are being sent. */
size_t scheduler_size_in_flight(const SendScheduler *scheduler);
