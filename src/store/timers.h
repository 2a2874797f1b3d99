/* Which requests need attention next: for a timer, for retention, or under a new configuration.
 * Each call runs inside the caller's transaction. */
#pragma once

#include "db/db.h"
#include "model/request.h"

/* Up to `limit` requests whose timers are due, earliest first. An array of RequestId. */
GArray *timers_due(Db *db, Instant now, int limit);
Instant timers_next_due(Db *db); /* NEVER if no timer is set. */
void timers_postpone(Db *db, RequestId id, Instant until);

/* Up to `limit` that closed before then and are not erased, from a short stretch after `*after`.
 * Moves that on, or to 0 at the end. An array of RequestId. */
GArray *timers_closed_before(Db *db, Instant before, RequestId *after, int limit);

/* After a change of configuration every pending request is looked at again, a few at a time. */
void timers_start_review(Db *db);

/* The next `limit` to look at, as an array of RequestId. With fewer, the review is over. */
GArray *timers_take_for_review(Db *db, int limit);
