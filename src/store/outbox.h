/* Messages that are still to be sent. Each call runs inside the caller's transaction.
 *
 * Those of one request and channel go out in order: only the first is ever due. */
#pragma once

#include "core/event.h"
#include "store/db.h"

void outbox_add(Db *db, const Message *message);

/* Up to `limit` that are due on a channel, most urgent first. An array of Message. */
GArray *outbox_due(Db *db, const char *channel, Instant now, int limit);
Instant outbox_next_due(Db *db, const char *channel); /* NEVER if it has none. */

/* Saves its `attempts`, and hides it until the lease runs out. */
void outbox_lease(Db *db, const Message *message, Instant until);

/* Ends any lease. Does nothing if a later attempt has been leased since. */
void outbox_postpone(Db *db, const Message *message, Instant until);

/* The next of its request and channel, if any, becomes due. */
void outbox_remove(Db *db, const Message *message, Instant now);

/* Ends every lease: for a start, when no other process can hold one. Returns the names of the
 * channels that have messages. */
Names outbox_take_over(Db *db, Arena *arena, Instant now);
