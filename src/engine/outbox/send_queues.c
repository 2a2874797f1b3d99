#include "engine/outbox/send_queues.h"

SendScheduler *scheduler_new(void)
{
    SendScheduler scheduler = {g_ptr_array_new_with_free_func(g_free),
                               .by_name = g_hash_table_new(g_str_hash, g_str_equal)};
    return g_memdup2(&scheduler, sizeof scheduler);
}

void scheduler_free(SendScheduler *scheduler)
{
    g_hash_table_unref(scheduler->by_name);
    g_ptr_array_unref(scheduler->all);
    g_free(scheduler);
}

static SendQueue *lane_named(SendScheduler *scheduler, const char *name)
{
    SendQueue *lane = g_hash_table_lookup(scheduler->by_name, name);
    if (lane)
        return lane;
    lane = g_memdup2(&(SendQueue){g_intern_string(name), {.max_in_flight = 1}, .due_at = NEVER},
                     sizeof *lane);
    g_ptr_array_add(scheduler->all, lane);
    g_hash_table_insert(scheduler->by_name, (void *)lane->name, lane);
    return lane;
}

void scheduler_wake(SendScheduler *scheduler, const char *name, Instant at)
{
    SendQueue *lane = lane_named(scheduler, name);
    lane->due_at = MIN(lane->due_at, at);
}

void scheduler_note_started(SendScheduler *scheduler, SendAttempt *attempt, Instant now)
{
    attempt->in_flight.data = attempt;
    g_queue_push_tail_link(&scheduler->attempts, &attempt->in_flight);
    SendQueue *lane = lane_named(scheduler, attempt->lane);
    lane->in_flight++;
    scheduler->size_in_flight += attempt->size;
    lane->paced_until = MAX(lane->paced_until, now) + lane->limits.interval;
}

void scheduler_note_ended(SendScheduler *scheduler, SendAttempt *attempt, Instant now)
{
    g_queue_unlink(&scheduler->attempts, &attempt->in_flight);
    SendQueue *lane = lane_named(scheduler, attempt->lane);
    lane->in_flight--;
    scheduler->size_in_flight -= attempt->size;
    lane->is_shut |= attempt->receipt.retry_after >= DELIVERY_TIMEOUT;
    if (attempt->receipt.retry_after)
        lane->paused_until =
            MAX(lane->paused_until, now + MIN(attempt->receipt.retry_after, MAX_RETRY));
}

size_t scheduler_size_in_flight(const SendScheduler *scheduler)
{
    return scheduler->size_in_flight;
}
