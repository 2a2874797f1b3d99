/* The outbox's schedule, on the writer's thread. Each lane has its own pace and its own allowance
 * of sends in flight, so a dead or slow destination delays no other.
 *
 * A lane remembers when it is next due only to save queries: being woken early does no harm. */
#pragma once

#include "engine/transaction.h"

Lanes *lanes_new(void);
void lanes_free(Lanes *lanes);

/* The lane may have a message due at `at`. */
void lanes_wake(Lanes *lanes, const char *name, Instant at);

/* Counts an attempt that was committed, and one that has ended. */
void lanes_note_started(Lanes *lanes, Attempt *attempt, Instant now);
void lanes_note_ended(Lanes *lanes, Attempt *attempt, Instant now);

/* So that a slow send is not taken for a dead one. */
void lanes_renew_leases(Transaction *transaction);

/* Leases what is due and has room, into the batch's `attempts`. While `more_is_coming`, people's
 * own lanes hold back for a moment, so that what is due together comes as one digest. */
void lanes_fill(Transaction *transaction, bool more_is_coming);

/* When a lane that has room, or a lease, is next due. */
Instant lanes_next_due(const Lanes *lanes);

/* The memory of the requests that are being sent. */
size_t lanes_size_in_flight(const Lanes *lanes);
