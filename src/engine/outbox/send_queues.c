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

static SendQueue *scheduler_queue_named(SendScheduler *scheduler, const char *name)
{
    SendQueue *send_queue = g_hash_table_lookup(scheduler->by_name, name);
    if (send_queue)
        return send_queue;
    send_queue =
        g_memdup2(&(SendQueue){g_intern_string(name), {.max_in_flight = 1}, .due_at = NEVER},
                  sizeof *send_queue);
    g_ptr_array_add(scheduler->all, send_queue);
    g_hash_table_insert(scheduler->by_name, (void *)send_queue->name, send_queue);
    return send_queue;
}

void scheduler_wake(SendScheduler *scheduler, const char *name, Instant at)
{
    SendQueue *send_queue = scheduler_queue_named(scheduler, name);
    send_queue->due_at = MIN(send_queue->due_at, at);
}

void scheduler_note_started(SendScheduler *scheduler, SendAttempt *attempt, Instant now)
{
    attempt->in_flight.data = attempt;
    g_queue_push_tail_link(&scheduler->attempts, &attempt->in_flight);
    SendQueue *send_queue = scheduler_queue_named(scheduler, attempt->send_queue);
    send_queue->in_flight++;
    scheduler->size_in_flight += attempt->size;
    send_queue->rate_limited_until =
        MAX(send_queue->rate_limited_until, now) + send_queue->limits.interval;
}

void scheduler_note_ended(SendScheduler *scheduler, SendAttempt *attempt, Instant now)
{
    g_queue_unlink(&scheduler->attempts, &attempt->in_flight);
    SendQueue *send_queue = scheduler_queue_named(scheduler, attempt->send_queue);
    send_queue->in_flight--;
    scheduler->size_in_flight -= attempt->size;
    send_queue->is_suspended |= attempt->delivery_result.retry_after >= DELIVERY_TIMEOUT;
    if (attempt->delivery_result.retry_after)
        send_queue->paused_until =
            MAX(send_queue->paused_until,
                now + MIN(attempt->delivery_result.retry_after, MAX_RETRY_DELAY));
}

size_t scheduler_size_in_flight(const SendScheduler *scheduler)
{
    return scheduler->size_in_flight;
}
