/* The outbox's schedule, on the writer's thread. Each lane has its own pace and its own allowance
 * of sends in flight, so a dead or slow destination delays no other.
 *
 * A lane remembers when it is next due only to save queries: being woken early does no harm. */
#pragma once

#include "engine/transaction.h"

SendScheduler *scheduler_new(void);
void scheduler_free(SendScheduler *scheduler);

/* The lane may have a message due at `at`. */
void scheduler_wake(SendScheduler *scheduler, const char *name, Instant at);

/* Counts an attempt that was committed, and one that has ended. */
void scheduler_note_started(SendScheduler *scheduler, SendAttempt *attempt, Instant now);
void scheduler_note_ended(SendScheduler *scheduler, SendAttempt *attempt, Instant now);

/* So that a slow send is not taken for a dead one. */
void scheduler_renew_leases(Transaction *transaction);

/* Leases what is due and has room, into the batch's `attempts`. While `more_is_coming`, people's
 * own lanes hold back for a moment, so that what is due together comes as one digest. */
void scheduler_fill(Transaction *transaction, bool more_is_coming);

/* When a lane that has room, or a lease, is next due. */
Instant scheduler_next_due(const SendScheduler *scheduler);

/* The memory of the requests that are being sent. */
size_t scheduler_size_in_flight(const SendScheduler *scheduler);
