#include "engine/outbox/send_scheduler.h"

#include "engine/outbox/dispatch.h"
#include "engine/outbox/send_limits.h"

#define MAX_DIGEST_WAIT (2 * SECOND)
enum { MAX_WITHOUT_DIGEST = 5, MAX_DIGEST_SIZE = 1000 };

static Instant renewal_due(const SendScheduler *scheduler)
{
    const GList *oldest = scheduler->attempts.head;
    return oldest ? ((const SendAttempt *)oldest->data)->leased_at + ATTEMPT_LEASE / 3 : NEVER;
}

void scheduler_renew_leases(Transaction *transaction)
{
    GQueue *attempts = &transaction->scheduler->attempts;
    Instant now = transaction->batch->now;
    while (renewal_due(transaction->scheduler) <= now) {
        SendAttempt *attempt = attempts->head->data;
        g_queue_push_tail_link(attempts, g_queue_pop_head_link(attempts));
        attempt->leased_at = now;
        FOR_EACH(item, attempt->items, attempt->count)
            outbox_renew(transaction->db, &item->message, now + ATTEMPT_LEASE);
    }
}

static Instant ready_at(const SendQueue *send_queue)
{
    if (send_queue->is_suspended)
        return send_queue->due_at;
    if (send_queue->in_flight >= send_queue->limits.max_in_flight)
        return NEVER;
    Instant rate_limit_allows_at = send_queue->rate_limited_until -
                                   send_queue->limits.interval * (send_queue->limits.burst - 1);
    return MAX(MAX(send_queue->due_at, send_queue->paused_until), rate_limit_allows_at);
}

static int room_in(const SendQueue *send_queue, Instant now)
{
    const SendLimits *limits = &send_queue->limits;
    int room = limits->max_in_flight - send_queue->in_flight;
    if (!limits->interval)
        return room;
    Duration backlog = MAX(send_queue->rate_limited_until - now, 0);
    return MIN(room, limits->burst - (int)((backlog + limits->interval - 1) / limits->interval));
}

/* Caps the queue's delays, which would be far too long after the clock was set back. */
static void cap_delays(SendQueue *send_queue, Instant now)
{
    send_queue->rate_limited_until =
        MIN(send_queue->rate_limited_until,
            now + send_queue->limits.interval * send_queue->limits.burst);
    send_queue->paused_until = MIN(send_queue->paused_until, now + MAX_RETRY_DELAY);
}

static void fill(Transaction *transaction, SendQueue *send_queue)
{
    /* Stale messages are dropped and use no send, so fetch more messages than can be sent. */
    enum { EXTRA_FOR_STALE = 8 };
    Instant now = transaction->batch->now;
    int room = room_in(send_queue, now);
    int limit = send_queue->limits.has_digests ? MAX_DIGEST_SIZE
                : send_queue->limits.interval  ? room + EXTRA_FOR_STALE
                                               : room;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GArray) items = dispatch_take_due(transaction, arena, send_queue->name, limit);

    g_autoptr(GArray) cards = g_array_new(FALSE, FALSE, sizeof(OutboxItem));
    for (guint i = 0; send_queue->limits.has_digests && i < items->len; i++)
        if (g_array_index(items, OutboxItem, i).message.purpose == PURPOSE_CARD)
            g_array_append_val(cards, g_array_index(items, OutboxItem, i));
    if (room > 0 && cards->len > MAX_WITHOUT_DIGEST)
        dispatch_lease(transaction, send_queue->name, &g_array_index(cards, OutboxItem, 0),
                       (int)cards->len);
    else
        for (int i = 0; i < room && i < (int)items->len; i++)
            dispatch_lease(transaction, send_queue->name, &g_array_index(items, OutboxItem, i), 1);
    send_queue->due_at = outbox_next_due(transaction->db, send_queue->name);
}

static void defer_suspended(Transaction *transaction, SendQueue *send_queue)
{
    enum { BATCH_SIZE = 128 };
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GArray) items = dispatch_take_due(transaction, arena, send_queue->name, BATCH_SIZE);
    DeliveryResult delivery_result = {DELIVERY_RETRY, "the destination asked for a pause",
                                      .retry_after =
                                          send_queue->paused_until - transaction->batch->now};
    FOR_EACH(item, &g_array_index(items, OutboxItem, 0), items->len)
        dispatch_finish_message(transaction, &item->message, delivery_result);
    send_queue->due_at = outbox_next_due(transaction->db, send_queue->name);
}

void scheduler_fill(Transaction *transaction, bool more_is_coming)
{
    const Batch *batch = transaction->batch;
    const GPtrArray *all = transaction->scheduler->all;
    for (guint i = 0; i < all->len; i++) {
        SendQueue *send_queue = all->pdata[i];
        cap_delays(send_queue, batch->now);
        send_queue->is_suspended &= send_queue->paused_until > batch->now;
        if (ready_at(send_queue) > batch->now)
            continue;
        send_queue->limits = send_limits_of(batch->config, send_queue->name);
        if (send_queue->is_suspended)
            defer_suspended(transaction, send_queue);
        else if (!(more_is_coming && send_queue->limits.has_digests &&
                   batch->now - send_queue->due_at < MAX_DIGEST_WAIT))
            fill(transaction, send_queue);
    }
}

Instant scheduler_next_due(const SendScheduler *scheduler)
{
    Instant next = renewal_due(scheduler);
    for (guint i = 0; i < scheduler->all->len; i++) {
        Instant ready = ready_at(scheduler->all->pdata[i]);
        next = MIN(next, ready);
    }
    return next;
}
