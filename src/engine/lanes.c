#include "engine/lanes.h"

#include "engine/dispatch.h"
#include "engine/pace.h"

#define LONGEST_HOLD (2 * SECOND)
enum { MOST_WITHOUT_DIGEST = 5, LARGEST_DIGEST = 1000 };

typedef struct {
    const char *name; /* Interned. */
    Pace pace;        /* As when it was last filled. */
    int in_flight;
    Instant due_at;
    Instant paused_until;
    bool is_shut;        /* For so long that its messages are turned away, and other ways tried. */
    Instant paced_until; /* When all that it has sent would have gone, at its pace. */
} Lane;

struct Lanes {
    GPtrArray *all;
    GHashTable *by_name;
    GQueue attempts; /* Those in flight, the oldest lease first. */
    size_t size_in_flight;
};

Lanes *lanes_new(void)
{
    Lanes lanes = {g_ptr_array_new_with_free_func(g_free),
                   .by_name = g_hash_table_new(g_str_hash, g_str_equal)};
    return g_memdup2(&lanes, sizeof lanes);
}

void lanes_free(Lanes *lanes)
{
    g_hash_table_unref(lanes->by_name);
    g_ptr_array_unref(lanes->all);
    g_free(lanes);
}

static Lane *lane_named(Lanes *lanes, const char *name)
{
    Lane *lane = g_hash_table_lookup(lanes->by_name, name);
    if (lane)
        return lane;
    lane = g_memdup2(&(Lane){g_intern_string(name), {.most_in_flight = 1}, .due_at = NEVER},
                     sizeof *lane);
    g_ptr_array_add(lanes->all, lane);
    g_hash_table_insert(lanes->by_name, (void *)lane->name, lane);
    return lane;
}

void lanes_wake(Lanes *lanes, const char *name, Instant at)
{
    Lane *lane = lane_named(lanes, name);
    lane->due_at = MIN(lane->due_at, at);
}

void lanes_note_started(Lanes *lanes, Attempt *attempt, Instant now)
{
    attempt->in_flight.data = attempt;
    g_queue_push_tail_link(&lanes->attempts, &attempt->in_flight);
    Lane *lane = lane_named(lanes, attempt->lane);
    lane->in_flight++;
    lanes->size_in_flight += attempt->size;
    lane->paced_until = MAX(lane->paced_until, now) + lane->pace.interval;
}

void lanes_note_ended(Lanes *lanes, Attempt *attempt, Instant now)
{
    g_queue_unlink(&lanes->attempts, &attempt->in_flight);
    Lane *lane = lane_named(lanes, attempt->lane);
    lane->in_flight--;
    lanes->size_in_flight -= attempt->size;
    lane->is_shut |= attempt->receipt.retry_after >= DELIVERY_PATIENCE;
    if (attempt->receipt.retry_after)
        lane->paused_until =
            MAX(lane->paused_until, now + MIN(attempt->receipt.retry_after, LONGEST_RETRY));
}

static Instant renewal_due(const Lanes *lanes)
{
    const GList *oldest = lanes->attempts.head;
    return oldest ? ((const Attempt *)oldest->data)->leased_at + ATTEMPT_LEASE / 3 : NEVER;
}

void lanes_renew_leases(Transaction *transaction)
{
    GQueue *attempts = &transaction->lanes->attempts;
    Instant now = transaction->batch->now;
    while (renewal_due(transaction->lanes) <= now) {
        Attempt *attempt = attempts->head->data;
        g_queue_push_tail_link(attempts, g_queue_pop_head_link(attempts));
        attempt->leased_at = now;
        FOR_EACH(item, attempt->items, attempt->count)
            outbox_renew(transaction->db, &item->message, now + ATTEMPT_LEASE);
    }
}

static Instant ready_at(const Lane *lane)
{
    if (lane->is_shut)
        return lane->due_at;
    if (lane->in_flight >= lane->pace.most_in_flight)
        return NEVER;
    Instant paced = lane->paced_until - lane->pace.interval * (lane->pace.burst - 1);
    return MAX(MAX(lane->due_at, lane->paused_until), paced);
}

static int room_in(const Lane *lane, Instant now)
{
    const Pace *pace = &lane->pace;
    int room = pace->most_in_flight - lane->in_flight;
    if (!pace->interval)
        return room;
    Duration owed = MAX(lane->paced_until - now, 0);
    return MIN(room, pace->burst - (int)((owed + pace->interval - 1) / pace->interval));
}

/* What a clock that was set back has put far in the future. */
static void forget_the_future(Lane *lane, Instant now)
{
    lane->paced_until = MIN(lane->paced_until, now + lane->pace.interval * lane->pace.burst);
    lane->paused_until = MIN(lane->paused_until, now + LONGEST_RETRY);
}

static void fill(Transaction *transaction, Lane *lane)
{
    /* Stale messages cost no send, so more are looked at than can go. */
    enum { STALE_AT_ONCE = 8 };
    Instant now = transaction->batch->now;
    int room = room_in(lane, now);
    int limit = lane->pace.has_digests ? LARGEST_DIGEST
                : lane->pace.interval  ? room + STALE_AT_ONCE
                                       : room;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GArray) items = dispatch_gather(transaction, arena, lane->name, limit);

    g_autoptr(GArray) cards = g_array_new(FALSE, FALSE, sizeof(Item));
    for (guint i = 0; lane->pace.has_digests && i < items->len; i++)
        if (g_array_index(items, Item, i).message.purpose == PURPOSE_CARD)
            g_array_append_val(cards, g_array_index(items, Item, i));
    if (room > 0 && cards->len > MOST_WITHOUT_DIGEST)
        dispatch_lease(transaction, lane->name, &g_array_index(cards, Item, 0), (int)cards->len);
    else
        for (int i = 0; i < room && i < (int)items->len; i++)
            dispatch_lease(transaction, lane->name, &g_array_index(items, Item, i), 1);
    lane->due_at = outbox_next_due(transaction->db, lane->name);
}

static void turn_away(Transaction *transaction, Lane *lane)
{
    enum { AT_ONCE = 128 };
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GArray) items = dispatch_gather(transaction, arena, lane->name, AT_ONCE);
    Receipt receipt = {DELIVERY_RETRY, "it asked to be left alone",
                       .retry_after = lane->paused_until - transaction->batch->now};
    FOR_EACH(item, &g_array_index(items, Item, 0), items->len)
        dispatch_settle_one(transaction, &item->message, receipt);
    lane->due_at = outbox_next_due(transaction->db, lane->name);
}

void lanes_fill(Transaction *transaction, bool more_is_coming)
{
    const Batch *batch = transaction->batch;
    const GPtrArray *all = transaction->lanes->all;
    for (guint i = 0; i < all->len; i++) {
        Lane *lane = all->pdata[i];
        forget_the_future(lane, batch->now);
        lane->is_shut &= lane->paused_until > batch->now;
        if (ready_at(lane) > batch->now)
            continue;
        lane->pace = pace_of(batch->config, lane->name);
        if (lane->is_shut)
            turn_away(transaction, lane);
        else if (!(more_is_coming && lane->pace.has_digests &&
                   batch->now - lane->due_at < LONGEST_HOLD))
            fill(transaction, lane);
    }
}

Instant lanes_next_due(const Lanes *lanes)
{
    Instant next = renewal_due(lanes);
    for (guint i = 0; i < lanes->all->len; i++) {
        Instant ready = ready_at(lanes->all->pdata[i]);
        next = MIN(next, ready);
    }
    return next;
}

size_t lanes_size_in_flight(const Lanes *lanes)
{
    return lanes->size_in_flight;
}
