#include "engine/subscriptions.h"

#include "engine/internal.h"
#include "engine/reads.h"
#include "policy/access.h"
#include "util/problem.h"

typedef struct {
    RequestId id;
    GQueue waiters;
    /* The waiters have been notified of the request's changes up to this cursor. */
    int64_t known_cursor;
} WaiterList;

struct Waiter {
    GList link;
    Engine *engine;
    WaiterList *list;
    void (*changed)(const Request *request, void *data);
    void *data;
};

struct Feed {
    GList link;
    Engine *engine;
    Caller caller;
    int64_t cursor; /* Every event up to here was delivered, or is hidden from the caller. */
    bool is_paused;
    bool is_reading;
    FeedHandler *handler; /* NULL once stopped. */
    void *data;
};

Waiter *waiter_start(Engine *engine, RequestId id, void (*changed)(const Request *, void *),
                     void *data)
{
    WaiterList *list = g_hash_table_lookup(engine->waiters, &id);
    if (!list) {
        list = g_new0(WaiterList, 1);
        list->id = id;
        g_hash_table_insert(engine->waiters, &list->id, list);
    }
    Waiter *waiter = g_new(Waiter, 1);
    *waiter = (Waiter){{.data = waiter}, engine, list, changed, data};
    g_queue_push_tail_link(&list->waiters, &waiter->link);
    return waiter;
}

void waiter_stop(Waiter *waiter)
{
    WaiterList *list = waiter->list;
    g_queue_unlink(&list->waiters, &waiter->link);
    if (!list->waiters.length)
        g_hash_table_remove(waiter->engine->waiters, &list->id);
    g_free(waiter);
}

/* `request` is the request's state at `cursor` or later. */
static void wake_waiters(Engine *engine, const Request *request, int64_t cursor)
{
    WaiterList *list = g_hash_table_lookup(engine->waiters, &request->id);
    if (!list || list->known_cursor > cursor)
        return;
    list->known_cursor = cursor;
    for (GList *link = list->waiters.head; link;) {
        const Waiter *waiter = link->data;
        link = link->next;
        waiter->changed(request, waiter->data);
    }
}

/* `events` are all the events between the feed's cursor and `cursor`. */
static void deliver_events(Feed *feed, const GArray *events, int64_t cursor)
{
    for (guint i = 0; i < events->len; i++) {
        const RequestEvent *event = &g_array_index(events, RequestEvent, i);
        if (feed->is_paused)
            return;
        feed->cursor = event->cursor;
        if (access_may_see(feed->engine->config, event->request, feed->caller))
            feed->is_paused = !feed->handler(event, feed->data);
    }
    feed->cursor = cursor;
}

static void catch_up(Feed *feed);

static void on_page(const ReadPage *page, void *data)
{
    Feed *feed = data;
    feed->is_reading = false;
    if (!feed->handler) {
        g_free(feed);
    } else if (page->error) {
        feed->is_paused = true;
        feed->handler(NULL, feed->data);
    } else {
        deliver_events(feed, page->events, page->cursor);
        catch_up(feed);
    }
}

static void catch_up(Feed *feed)
{
    if (feed->is_paused || feed->is_reading || feed->cursor >= feed->engine->cursor)
        return;
    feed->is_reading = true;
    engine_read_events(feed->engine, feed->caller, feed->cursor, on_page, feed);
}

Feed *feed_start(Engine *engine, Caller caller, int64_t after, FeedHandler *handler, void *data)
{
    Feed *feed = g_new(Feed, 1);
    *feed = (Feed){{.data = feed},     engine,      caller, after, .is_paused = true,
                   .handler = handler, .data = data};
    g_queue_push_tail_link(&engine->feeds, &feed->link);
    return feed;
}

void feed_resume(Feed *feed)
{
    feed->is_paused = false;
    catch_up(feed);
}

void feed_stop(Feed *feed)
{
    g_queue_unlink(&feed->engine->feeds, &feed->link);
    feed->handler = NULL;
    if (!feed->is_reading)
        g_free(feed);
}

typedef struct {
    Engine *engine;
    int64_t cursor;
} WaiterRefresh;

static void on_fetched(const CommandOutcome *outcome, void *data)
{
    g_autofree WaiterRefresh *refresh = data;
    if (outcome->request)
        wake_waiters(refresh->engine, outcome->request, refresh->cursor);
    else
        refresh->engine->missed_external_changes |= outcome->error->code != PROBLEM_NOT_FOUND;
}

static void fetch_for_waiters(void *id, void *list G_GNUC_UNUSED, void *data)
{
    Engine *engine = data;
    if (g_hash_table_contains(engine->waiters, id))
        reads_fetch(engine, *(RequestId *)id, on_fetched,
                    g_memdup2(&(WaiterRefresh){engine, engine->cursor}, sizeof(WaiterRefresh)));
}

static void notify_external_changes(Engine *engine, const Batch *batch)
{
    bool missed_external_changes = engine->missed_external_changes;
    engine->missed_external_changes = false;
    if (missed_external_changes || (batch->others_wrote && !batch->external_changes))
        g_hash_table_foreach(engine->waiters, fetch_for_waiters, engine);
    else if (batch->others_wrote)
        FOR_EACH(id, &g_array_index(batch->external_changes, RequestId, 0),
                 batch->external_changes->len)
            fetch_for_waiters(id, NULL, engine);
}

void subscriptions_notify(Engine *engine, const Batch *batch)
{
    GHashTableIter iter;
    const Request *request;
    g_hash_table_iter_init(&iter, batch->changed);
    while (g_hash_table_iter_next(&iter, NULL, (void **)&request))
        wake_waiters(engine, request, batch->cursor);
    if (batch->is_outdated)
        engine->missed_external_changes = true;
    else
        notify_external_changes(engine, batch);
    for (GList *link = engine->feeds.head; link; link = link->next) {
        Feed *feed = link->data;
        if (feed->cursor == batch->first_cursor && !feed->is_reading)
            deliver_events(feed, batch->events, engine->cursor);
        catch_up(feed);
    }
}
