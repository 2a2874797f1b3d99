#include "engine/outbox/send_scheduler.h"

#include "engine/outbox/dispatch.h"
#include "engine/outbox/send_limits.h"

#define MAX_HOLD (2 * SECOND)
enum { MAX_WITHOUT_DIGEST = 5, MAX_DIGEST_SIZE = 1000 };

typedef struct {
    const char *name;  /* Interned. */
    SendLimits limits; /* As when it was last filled. */
    int in_flight;
    Instant due_at;
    Instant paused_until;
    bool is_shut;        /* For so long that its messages are turned away, and other ways tried. */
    Instant paced_until; /* When all that it has sent would have gone, at its pace. */
} SendQueue;

struct SendScheduler {
    GPtrArray *all;
    GHashTable *by_name;
    GQueue attempts; /* Those in flight, the oldest lease first. */
    size_t size_in_flight;
};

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

size_t scheduler_size_in_flight(const SendScheduler *scheduler)
{
    return scheduler->size_in_flight;
}
