/* The outbox's schedule, on the writer's thread. Each channel is a lane with its own allowance of
 * sends in flight, so a dead or slow destination delays no other.
 *
 * A lane remembers when it is next due only to save queries: being woken early does no harm. */
#pragma once

#include "engine/transaction.h"

Lanes *lanes_new(void);
void lanes_free(Lanes *lanes);

/* The channel may have a message due at `at`. */
void lanes_wake(Lanes *lanes, const char *channel, Instant at);

/* After a rollback, what they remember cannot be trusted. */
void lanes_wake_all(Lanes *lanes);

/* Counts an attempt that was committed, and one that has ended. */
void lanes_note_started(Lanes *lanes, const Attempt *attempt);
void lanes_note_ended(Lanes *lanes, const Command *delivery, Instant now);

/* Records how an attempt ended, and removes its message or sets when to try again. */
void lanes_settle(Transaction *transaction, Command *delivery);

/* Leases what is due and has room, into the batch's `attempts`. Drops what is stale. */
void lanes_fill(Transaction *transaction);

/* When a lane that has room is next due. */
Instant lanes_next_due(const Lanes *lanes);
