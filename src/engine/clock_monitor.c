#include "engine/clock_monitor.h"

#define TOLERANCE (SECOND / 4)
#define MAX_PROBATION HOUR /* A wrong clock is expected to be corrected within this time. */

void clock_monitor_merge(ClockMonitor *monitor, const StoredClock *stored)
{
    if (!monitor->last.after) {
        monitor->clock = *stored;
    } else if (stored->set_back > monitor->clock.set_back) {
        monitor->clock.set_back = stored->set_back;
        monitor->was_set_elsewhere = true;
    }
}

static ClockStep read_first(ClockMonitor *monitor, ClockReading reading)
{
    StoredClock *clock = &monitor->clock;
    monitor->ahead_since = reading.after;
    clock->trusted = clock->trusted ? clock->trusted : reading.wall;
    if (reading.wall >= clock->latest - TOLERANCE)
        return CLOCK_STEADY;
    /* The length of the downtime is unknown, so add enough to expire everything that was
     * granted. */
    clock->set_back += clock->latest - reading.wall + MAX_DURATION;
    return CLOCK_SET_BACK;
}

static ClockStep read_next(ClockMonitor *monitor, ClockReading reading)
{
    StoredClock *clock = &monitor->clock;
    const ClockReading *last = &monitor->last;
    Instant earliest = last->wall + (reading.before - last->after);
    Instant latest = last->wall + (reading.after - last->before);
    clock->trusted += reading.after - last->after;
    if (monitor->was_set_elsewhere) /* The other node has already added the step to `set_back`. */
        return CLOCK_SET_BACK;
    if (reading.wall < earliest - TOLERANCE) {
        clock->set_back += earliest - reading.wall;
        return CLOCK_SET_BACK;
    }
    if (reading.wall <= latest + TOLERANCE)
        return CLOCK_STEADY;
    monitor->ahead_since = reading.after;
    return CLOCK_SET_AHEAD;
}

ClockStep clock_monitor_read(ClockMonitor *monitor, ClockReading reading)
{
    StoredClock *clock = &monitor->clock;
    ClockStep step = (monitor->last.after ? read_next : read_first)(monitor, reading);
    /* Trust a jump ahead once it has persisted for as long as the jump itself, or for MAX_PROBATION
     * if that is shorter. */
    Duration lead = reading.wall - clock->trusted;
    if (reading.after - monitor->ahead_since >= MIN(lead, MAX_PROBATION))
        clock->trusted = reading.wall;
    clock->latest = reading.wall;
    monitor->last = reading;
    monitor->was_set_elsewhere = false;
    return step;
}
