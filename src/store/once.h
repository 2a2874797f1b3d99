/* Things that may happen only once, or only so often. Each call runs inside the caller's
 * transaction. */
#pragma once

#include "db/db.h"
#include "util/instant.h"

/* Whether this is the first time that `id` is seen. It is remembered for half a year. */
bool dedup_is_new(Db *db, Names id, Instant now);
bool dedup_was_seen(Db *db, Names id);

/* Counts one more, and returns whether that is within `max` for the `span` since the first. */
bool rate_limit_allows(Db *db, Names id, int max, Duration span, Instant now);

/* Whether a duty is this node's for the next `span`: it was already, or its holder has let it
 * lapse. */
bool lease_acquire(Db *db, const char *duty, const char *node, Duration span, Instant now);

/* Forgets what is too old to matter. */
void rate_limit_prune(Db *db, Instant now);
