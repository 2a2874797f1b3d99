/* The outbox's schedule, on the writer's thread. Each lane has its own pace and its own allowance
 * of sends in flight, so a dead or slow destination delays no other.
 *
 * A lane remembers when it is next due only to save queries: being woken early does no harm. */
#pragma once

#include "engine/outbox/send_queues.h"
#include "engine/transaction.h"

/* So that a slow send is not taken for a dead one. */
void scheduler_renew_leases(Transaction *transaction);

/* Leases what is due and has room, into the batch's `attempts`. While `more_is_coming`, people's
 * own lanes hold back for a moment, so that what is due together comes as one digest. */
void scheduler_fill(Transaction *transaction, bool more_is_coming);

/* When a lane that has room, or a lease, is next due. */
Instant scheduler_next_due(const SendScheduler *scheduler);
