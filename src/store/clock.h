/* What the store remembers of the wall clock, so that setting the clock revives nothing and erases
 * nothing. engine/clock_monitor.h keeps it up to date. Each call runs inside the caller's
 * transaction. */
#pragma once

#include "db/db.h"

/* All zeros for a new store. */
typedef struct {
    Instant latest;    /* The last reading. */
    Instant trusted;   /* It follows `latest`, but a step ahead only once that has lasted. */
    Duration set_back; /* The sum of every step back. Added to a reading, it gives "steady time",
                          which never goes back. */
} StoredClock;

StoredClock clock_load(Db *db);
void clock_save(Db *db, const StoredClock *clock);

/* The steady time of the transaction, including a step back that the writer has not yet saved. */
Instant clock_steady_now(Db *db);
