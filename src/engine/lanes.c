#include "engine/lanes.h"

#include "base/log.h"
#include "core/delivery.h"
#include "store/outbox.h"

#define FIRST_RETRY SECOND
#define LONGEST_RETRY HOUR
#define GIVE_UP_AFTER (3 * DAY)
enum { MOST_IN_FLIGHT = 64, FEWEST_ATTEMPTS = 10 };

typedef struct {
    const char *channel; /* Interned. */
    int in_flight;
    Instant due_at;
    Instant paused_until;
} Lane;

struct Lanes {
    GPtrArray *all;
    GHashTable *by_channel;
};

Lanes *lanes_new(void)
{
    Lanes lanes = {g_ptr_array_new_with_free_func(g_free),
                   g_hash_table_new(g_str_hash, g_str_equal)};
    return g_memdup2(&lanes, sizeof lanes);
}

void lanes_free(Lanes *lanes)
{
    g_hash_table_unref(lanes->by_channel);
    g_ptr_array_unref(lanes->all);
    g_free(lanes);
}

static Lane *lane_of(Lanes *lanes, const char *channel)
{
    Lane *lane = g_hash_table_lookup(lanes->by_channel, channel);
    if (lane)
        return lane;
    lane = g_memdup2(&(Lane){.channel = g_intern_string(channel), .due_at = NEVER}, sizeof *lane);
    g_ptr_array_add(lanes->all, lane);
    g_hash_table_insert(lanes->by_channel, (void *)lane->channel, lane);
    return lane;
}

void lanes_wake(Lanes *lanes, const char *channel, Instant at)
{
    Lane *lane = lane_of(lanes, channel);
    lane->due_at = MIN(lane->due_at, at);
}

void lanes_wake_all(Lanes *lanes)
{
    for (guint i = 0; i < lanes->all->len; i++)
        ((Lane *)lanes->all->pdata[i])->due_at = 0;
}

void lanes_note_started(Lanes *lanes, const Attempt *attempt)
{
    lane_of(lanes, attempt->message.channel)->in_flight++;
}

static Instant end_of_pause(const Command *delivery, Instant now)
{
    return now + MIN(delivery->retry_after, LONGEST_RETRY);
}

void lanes_note_ended(Lanes *lanes, const Command *delivery, Instant now)
{
    Lane *lane = lane_of(lanes, delivery->event->message.channel);
    lane->in_flight--;
    if (delivery->retry_after)
        lane->paused_until = MAX(lane->paused_until, end_of_pause(delivery, now));
}

/* Doubles each time, with up to a quarter more, so that messages that failed together spread out.
 */
static Duration back_off(int attempts)
{
    Duration delay = MIN(FIRST_RETRY << CLAMP(attempts - 1, 0, 20), LONGEST_RETRY);
    return delay + g_random_int_range(0, (int)(delay / 4));
}

void lanes_settle(Transaction *transaction, Command *delivery)
{
    Event *event = delivery->event;
    const Message *message = &event->message;
    Instant now = transaction->batch->now;
    /* Age alone is not enough: the service may have been down, or its people away. */
    if (event->delivery == DELIVERY_RETRY && now - message->created_at > GIVE_UP_AFTER &&
        message->attempts >= FEWEST_ATTEMPTS)
        event->delivery = DELIVERY_FAILED;

    Instant due_at = now;
    if (event->delivery == DELIVERY_RETRY) {
        Instant retry_at = now + back_off(message->attempts);
        due_at = MAX(retry_at, end_of_pause(delivery, now));
        outbox_postpone(transaction->db, message, due_at);
    } else {
        outbox_remove(transaction->db, message, now);
    }
    lanes_wake(transaction->lanes, message->channel, due_at);
    transaction_apply(transaction, delivery);

    if (event->delivery == DELIVERY_FAILED ||
        (event->delivery == DELIVERY_RETRY && message->attempts == 1))
        log_warning("Could not send %s to %s: %s. %s", request_id_text(message->request).text,
                    message->channel, event->detail,
                    event->delivery == DELIVERY_FAILED ? "Giving up." : "Will retry.");
}

static void abandon(Transaction *transaction, const Message *message, const Request *request,
                    Delivery delivery, const char *why)
{
    g_autoptr(Event) event =
        event_new(EVENT_DELIVERY, (Caller){CALLER_NOBODY, NULL}, message->request);
    event->message = *message;
    event->version = request->version;
    event->delivery = delivery;
    event->detail = why;
    Command command = {.event = event};
    lanes_settle(transaction, &command);
    command_clear_result(&command);
}

static void take(Transaction *transaction, Message *message)
{
    Batch *batch = transaction->batch;
    g_autoptr(RequestRef) request = transaction_load(transaction, message->request, NULL);
    if (!request) {
        outbox_postpone(transaction->db, message, batch->now + LONGEST_RETRY);
        return;
    }
    Instant due_at = delivery_due(batch->config, request, message, batch->now);
    if (due_at == NEVER) {
        abandon(transaction, message, request, DELIVERY_DROPPED, "it is out of date");
    } else if (due_at > batch->now) {
        outbox_postpone(transaction->db, message, due_at);
    } else if (!config_channel(batch->config, message->channel)) {
        abandon(transaction, message, request, DELIVERY_FAILED,
                "the channel is no longer configured");
    } else {
        message->attempts++;
        outbox_lease(transaction->db, message, batch->now + ATTEMPT_LEASE);
        g_ptr_array_add(batch->attempts, attempt_new(batch, message, request));
    }
}

static Instant ready_at(const Lane *lane)
{
    return lane->in_flight < MOST_IN_FLIGHT ? MAX(lane->due_at, lane->paused_until) : NEVER;
}

void lanes_fill(Transaction *transaction)
{
    Instant now = transaction->batch->now;
    const GPtrArray *all = transaction->lanes->all;
    for (guint i = 0; i < all->len; i++) {
        Lane *lane = all->pdata[i];
        if (ready_at(lane) > now)
            continue;
        g_autoptr(GArray) due =
            outbox_due(transaction->db, lane->channel, now, MOST_IN_FLIGHT - lane->in_flight);
        for (guint each = 0; each < due->len; each++)
            take(transaction, &g_array_index(due, Message, each));
        lane->due_at = outbox_next_due(transaction->db, lane->channel);
    }
}

Instant lanes_next_due(const Lanes *lanes)
{
    Instant next = NEVER;
    for (guint i = 0; i < lanes->all->len; i++) {
        Instant ready = ready_at(lanes->all->pdata[i]);
        next = MIN(next, ready);
    }
    return next;
}
