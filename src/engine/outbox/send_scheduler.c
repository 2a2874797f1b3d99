#include "engine/outbox/send_scheduler.h"

#include "engine/outbox/dispatch.h"
#include "engine/outbox/send_limits.h"

#define MAX_HOLD (2 * SECOND)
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

static Instant ready_at(const SendQueue *lane)
{
    if (lane->is_shut)
        return lane->due_at;
    if (lane->in_flight >= lane->limits.max_in_flight)
        return NEVER;
    Instant paced = lane->paced_until - lane->limits.interval * (lane->limits.burst - 1);
    return MAX(MAX(lane->due_at, lane->paused_until), paced);
}

static int room_in(const SendQueue *lane, Instant now)
{
    const SendLimits *limits = &lane->limits;
    int room = limits->max_in_flight - lane->in_flight;
    if (!limits->interval)
        return room;
    Duration owed = MAX(lane->paced_until - now, 0);
    return MIN(room, limits->burst - (int)((owed + limits->interval - 1) / limits->interval));
}

/* What a clock that was set back has put far in the future. */
static void forget_the_future(SendQueue *lane, Instant now)
{
    lane->paced_until = MIN(lane->paced_until, now + lane->limits.interval * lane->limits.burst);
    lane->paused_until = MIN(lane->paused_until, now + MAX_RETRY);
}

static void fill(Transaction *transaction, SendQueue *lane)
{
    /* Stale messages cost no send, so more are looked at than can go. */
    enum { STALE_AT_ONCE = 8 };
    Instant now = transaction->batch->now;
    int room = room_in(lane, now);
    int limit = lane->limits.has_digests ? MAX_DIGEST_SIZE
                : lane->limits.interval  ? room + STALE_AT_ONCE
                                         : room;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GArray) items = dispatch_gather(transaction, arena, lane->name, limit);

    g_autoptr(GArray) cards = g_array_new(FALSE, FALSE, sizeof(OutboxItem));
    for (guint i = 0; lane->limits.has_digests && i < items->len; i++)
        if (g_array_index(items, OutboxItem, i).message.purpose == PURPOSE_CARD)
            g_array_append_val(cards, g_array_index(items, OutboxItem, i));
    if (room > 0 && cards->len > MAX_WITHOUT_DIGEST)
        dispatch_lease(transaction, lane->name, &g_array_index(cards, OutboxItem, 0),
                       (int)cards->len);
    else
        for (int i = 0; i < room && i < (int)items->len; i++)
            dispatch_lease(transaction, lane->name, &g_array_index(items, OutboxItem, i), 1);
    lane->due_at = outbox_next_due(transaction->db, lane->name);
}

static void turn_away(Transaction *transaction, SendQueue *lane)
{
    enum { AT_ONCE = 128 };
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GArray) items = dispatch_gather(transaction, arena, lane->name, AT_ONCE);
    DeliveryResult receipt = {DELIVERY_RETRY, "it asked to be left alone",
                              .retry_after = lane->paused_until - transaction->batch->now};
    FOR_EACH(item, &g_array_index(items, OutboxItem, 0), items->len)
        dispatch_settle_one(transaction, &item->message, receipt);
    lane->due_at = outbox_next_due(transaction->db, lane->name);
}

void scheduler_fill(Transaction *transaction, bool more_is_coming)
{
    const Batch *batch = transaction->batch;
    const GPtrArray *all = transaction->scheduler->all;
    for (guint i = 0; i < all->len; i++) {
        SendQueue *lane = all->pdata[i];
        forget_the_future(lane, batch->now);
        lane->is_shut &= lane->paused_until > batch->now;
        if (ready_at(lane) > batch->now)
            continue;
        lane->limits = send_limits_of(batch->config, lane->name);
        if (lane->is_shut)
            turn_away(transaction, lane);
        else if (!(more_is_coming && lane->limits.has_digests &&
                   batch->now - lane->due_at < MAX_HOLD))
            fill(transaction, lane);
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
