/* Notices when the wall clock is set, by comparing it with the monotonic clock. It does no I/O. */
#pragma once

#include "store/clock.h"

typedef struct {
    Instant wall;
    Instant before; /* The monotonic clock, just before and just after `wall` was read. */
    Instant after;
} ClockReading;

/* Starts as all zeros. */
typedef struct {
    StoredClock clock;
    ClockReading last;
    Instant ahead_since; /* Monotonic: when the clock last stepped ahead, or the service started. */
    bool was_set_elsewhere;
} ClockMonitor;

typedef enum { CLOCK_STEADY, CLOCK_SET_AHEAD, CLOCK_SET_BACK } ClockStep;

/* Merges in the stored clock. Call it at start-up, and whenever another node may have written. */
void clock_monitor_merge(ClockMonitor *monitor, const StoredClock *stored);

ClockStep clock_monitor_read(ClockMonitor *monitor, ClockReading reading);
