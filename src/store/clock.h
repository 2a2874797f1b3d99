/* The stored state of the wall clock. It ensures that setting the clock neither revives what has
 * expired nor erases data early. engine/clock_monitor.h keeps it up to date. Each call runs inside
 * the caller's transaction. */
#pragma once

#include "db/db.h"

/* All zeros for a new store. */
typedef struct {
    Instant latest; /* The last reading. */
    /* Follows `latest`, but accepts a jump ahead only once the jump has persisted. */
    Instant trusted;
    /* The sum of all backward jumps. Adding it to a reading gives "steady time", which never goes
     * back. */
    Duration set_back;
} StoredClock;

StoredClock clock_load(Db *db);
void clock_save(Db *db, const StoredClock *clock);

/* The steady time of the transaction, including a step back that the writer has not yet saved. */
Instant clock_steady_now(Db *db);
