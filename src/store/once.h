/* Things that may happen only once, or only so often. Each call runs inside the caller's
 * transaction. */
#pragma once

#include "base/instant.h"
#include "store/db.h"

/* Whether this is the first time that `id` is seen. It is remembered for half a year. */
bool once_is_new(Db *db, Names id, Instant now);
bool once_was_seen(Db *db, Names id);

/* Counts one more, and returns whether that is within `most` for the `span` since the first. */
bool once_is_within(Db *db, Names id, int most, Duration span, Instant now);

/* Whether a duty is this node's for the next `span`: it was already, or its holder has let it
 * lapse. */
bool once_take_duty(Db *db, const char *duty, const char *node, Duration span, Instant now);

/* Forgets what is too old to matter. */
void once_tidy(Db *db, Instant now);
