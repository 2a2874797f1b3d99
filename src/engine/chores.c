#include "engine/chores.h"

#include "base/log.h"
#include "store/agenda.h"
#include "store/history.h"
#include "store/nodes.h"
#include "store/once.h"
#include "store/replies.h"
#include "store/requests.h"
#include "store/sign_ins.h"

#define TIDY_EVERY HOUR
#define RETRY_DAMAGED HOUR
#define SCRUB_PATIENCE (SECOND / 25)
#define SCRUB_AGAIN_AFTER (10 * SECOND)
/* How soon it finds what another process has left: timers and new keys; and messages. */
#define HEARTBEAT SECOND
#define WORD_FROM_NODES (5 * SECOND)
#define LANES_EVERY (5 * SECOND)
#define MOMENT (SECOND / 200) /* So short that decisions never queue long behind a chore. */

struct Chores {
    Db *db;
    Lanes *lanes;
    bool has_started;
    Instant timers_due; /* For each, 0 is "look now". */
    Instant tidy_due;
    Instant lanes_due;
    Instant scrub_due;
    Instant done_at;
    ReviewCounts reviews; /* Since the last line about them in the log. */
    bool is_reviewing;
    RequestId retained_to; /* Where retention has got to in this round of tidying. */
};

Chores *chores_new(Db *db)
{
    return g_memdup2(&(Chores){db, lanes_new(), .scrub_due = NEVER}, sizeof(Chores));
}

void chores_free(Chores *chores)
{
    lanes_free(chores->lanes);
    g_free(chores);
}

Lanes *chores_lanes(Chores *chores)
{
    return chores->lanes;
}

/* Silence may mean yes only if every node could have heard a no, up to the deadline. Sets since
 * when that was so; or returns false, having put the timer off, while some node has yet to say. */
static bool hear_from_nodes(Transaction *transaction, Event *tick)
{
    Instant now = transaction->batch->now;
    g_autoptr(RequestRef) request = transaction_load(transaction, tick->id, NULL);
    if (!request || !request->delivered_at || request->status != STATUS_PENDING ||
        now < request->expires_at)
        return true;
    Attendance nodes = nodes_attendance(transaction->db);
    bool have_all_said = nodes.seen_at >= request->expires_at;
    tick->up_since = have_all_said ? MAX(tick->up_since, nodes.up_since) : NEVER;
    if (have_all_said || now >= request->expires_at + WORD_FROM_NODES)
        return true;
    agenda_postpone(transaction->db, tick->id, now + HEARTBEAT / 4);
    return false;
}

/* Takes `ids`, and returns how many there were. Timers that `can_wait` stay due if they are left.
 */
static guint apply_to_each(Transaction *transaction, EventKind kind, GArray *ids, bool can_wait)
{
    guint count = ids->len;
    FOR_EACH(id, &g_array_index(ids, RequestId, 0), count)
        transaction_expect(transaction, *id);
    for (guint i = 0; i < count && !db_has_failed(transaction->db); i++) {
        if (can_wait && i && transaction_is_full(transaction))
            break;
        RequestId id = g_array_index(ids, RequestId, i);
        g_autoptr(Event) event = event_new(kind, (Caller){CALLER_NOBODY, NULL}, id);
        event->up_since = transaction->batch->up_since;
        event->is_for_retention = true;
        g_auto(Result) result = {0};
        if (kind != EVENT_TICK || !db_is_shared(transaction->db) ||
            hear_from_nodes(transaction, event))
            transaction_apply(transaction, event, &result);
        if (result.error && !db_has_failed(transaction->db)) {
            log_line("error", request_id_text(id).text, "%s", result.error->message);
            agenda_postpone(transaction->db, id, transaction->batch->now + RETRY_DAMAGED);
        }
    }
    g_array_unref(ids);
    return count;
}

/* Does a chore for a few requests, and returns whether more is left. */
typedef bool Chore(Chores *chores, Transaction *transaction);

static bool fire_timers(Chores *chores, Transaction *transaction)
{
    GArray *due = agenda_due(chores->db, transaction->batch->now, REQUESTS_A_LOAD);
    return apply_to_each(transaction, EVENT_TICK, due, true) == REQUESTS_A_LOAD;
}

static bool review_pending(Chores *chores, Transaction *transaction)
{
    GArray *next = agenda_take_for_review(chores->db, REQUESTS_A_LOAD);
    return apply_to_each(transaction, EVENT_TICK, next, false) == REQUESTS_A_LOAD;
}

static bool apply_retention(Chores *chores, Transaction *transaction)
{
    const Batch *batch = transaction->batch;
    if (!batch->config->retention)
        return false;
    if (apply_to_each(transaction, EVENT_ERASE,
                      agenda_closed_before(chores->db,
                                           batch->trusted_now - batch->config->retention,
                                           &chores->retained_to, REQUESTS_A_LOAD),
                      false))
        chores->scrub_due = 0;
    return chores->retained_to;
}

/* Returns whether more is left. */
static bool for_a_moment(Chores *chores, Transaction *transaction, Chore *chore)
{
    Instant until = instant_monotonic() + MOMENT;
    while (chore(chores, transaction))
        if (instant_monotonic() >= until)
            return true;
    return false;
}

/* Whatever deletes by age goes by the trusted time, so a clock that is briefly ahead deletes
 * nothing.
 */
static void tidy(Chores *chores, Transaction *transaction)
{
    const Batch *batch = transaction->batch;
    Db *db = chores->db;
    /* First, since the review judges by the index for `recent`. */
    chores->is_reviewing = history_tidy(db, batch->config, batch->trusted_now) ||
                           for_a_moment(chores, transaction, review_pending);
    if (chores->is_reviewing || for_a_moment(chores, transaction, apply_retention))
        return;
    replies_tidy(db, batch->trusted_now);
    once_tidy(db, batch->trusted_now);
    nodes_tidy(db, batch->now);
    sign_ins_prune(db, transaction_steady_now(transaction));
    Duration retention = batch->config->retention;
    chores->tidy_due =
        batch->now + (retention ? CLAMP(retention / 4, SECOND, TIDY_EVERY) : TIDY_EVERY);
}

static void find_lanes(Chores *chores, Instant now)
{
    Db *db = chores->db;
    g_autoptr(Arena) arena = arena_new();
    if (!chores->has_started && !db_is_shared(db))
        outbox_end_leases(db, now);
    for (const char *lane = ""; (lane = outbox_lane_after(db, arena, lane));)
        lanes_wake(chores->lanes, lane, outbox_next_due(db, lane));
    chores->lanes_due = db_is_shared(db) ? now + LANES_EVERY : NEVER;
}

void chores_do(Chores *chores, Transaction *transaction, bool is_outdated)
{
    Instant now = transaction->batch->now;

    chores->done_at = now;
    lanes_renew_leases(transaction);
    if (is_outdated)
        return;
    if (chores->timers_due <= now) {
        for_a_moment(chores, transaction, fire_timers);
        Instant next = agenda_next_due(chores->db);
        chores->timers_due = MIN(next, now + HEARTBEAT);
    }
    if (chores->tidy_due <= now)
        tidy(chores, transaction);
    if (chores->lanes_due <= now)
        find_lanes(chores, now);
    lanes_fill(transaction, chores->timers_due <= now);
}

Instant chores_next_due(const Chores *chores, bool is_outdated)
{
    if (is_outdated)
        return chores->done_at + HEARTBEAT;
    Instant sends_due = lanes_next_due(chores->lanes);
    return MIN(MIN(MIN(sends_due, chores->lanes_due), chores->scrub_due),
               MIN(chores->timers_due, chores->tidy_due));
}

static void log_reviews(Chores *chores, const ReviewCounts *more)
{
    ReviewCounts *counts = &chores->reviews;
    counts->reviewed += more->reviewed;
    counts->rerouted += more->rerouted;
    counts->rejected += more->rejected;
    counts->sent_again += more->sent_again;
    if (chores->is_reviewing || !counts->reviewed)
        return;
    log_line(counts->rejected ? "warning" : "info", NULL,
             "Reviewed %" G_GINT64_FORMAT
             " pending requests under the new configuration: %" G_GINT64_FORMAT
             " routed again, %" G_GINT64_FORMAT " sent to new people, %" G_GINT64_FORMAT
             " rejected.",
             counts->reviewed, counts->rerouted, counts->sent_again, counts->rejected);
    *counts = (ReviewCounts){0};
}

void chores_note_commit(Chores *chores, const Transaction *transaction)
{
    const Batch *batch = transaction->batch;
    log_reviews(chores, &batch->reviews);
    chores->has_started |= chores->lanes_due != 0;
    chores->timers_due = MIN(chores->timers_due, transaction->first_timer);
    for (guint i = 0; i < batch->attempts->len; i++)
        lanes_note_started(chores->lanes, batch->attempts->pdata[i], batch->now);
    if (chores->scrub_due <= batch->now && !chores->retained_to)
        chores->scrub_due =
            db_scrub(chores->db, SCRUB_PATIENCE, NULL) ? NEVER : batch->now + SCRUB_AGAIN_AFTER;
}

void chores_look_again(Chores *chores)
{
    chores->timers_due = chores->tidy_due = chores->lanes_due = chores->retained_to = 0;
    chores->scrub_due = chores->scrub_due == NEVER ? NEVER : 0;
}
