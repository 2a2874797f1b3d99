#include "engine/watch.h"

#include "core/people.h"
#include "engine/reads.h"
#include "engine/state.h"

typedef struct {
    RequestId id;
    GQueue waiters;
} Room;

struct Waiter {
    GList link;
    Engine *engine;
    Room *room;
    void (*changed)(const Request *request, void *data);
    void *data;
};

struct Feed {
    GList link;
    Engine *engine;
    Caller caller;
    int64_t cursor; /* Everything up to here has been handed over, or was not for it. */
    bool is_paused;
    bool is_reading;
    FeedHandler *handler; /* NULL once stopped. */
    void *data;
};

Waiter *waiter_start(Engine *engine, RequestId id, void (*changed)(const Request *, void *),
                     void *data)
{
    Room *room = g_hash_table_lookup(engine->waiters, &id);
    if (!room) {
        room = g_new0(Room, 1);
        room->id = id;
        g_hash_table_insert(engine->waiters, &room->id, room);
    }
    Waiter *waiter = g_new(Waiter, 1);
    *waiter = (Waiter){{.data = waiter}, engine, room, changed, data};
    g_queue_push_tail_link(&room->waiters, &waiter->link);
    return waiter;
}

void waiter_stop(Waiter *waiter)
{
    Room *room = waiter->room;
    g_queue_unlink(&room->waiters, &waiter->link);
    if (!room->waiters.length)
        g_hash_table_remove(waiter->engine->waiters, &room->id);
    g_free(waiter);
}

static void wake_waiters(Engine *engine, const Request *request)
{
    const Room *room = g_hash_table_lookup(engine->waiters, &request->id);
    for (GList *link = room ? room->waiters.head : NULL; link;) {
        const Waiter *waiter = link->data;
        link = link->next;
        waiter->changed(request, waiter->data);
    }
}

/* `notices` are all the events between the feed's cursor and `cursor`. */
static void hand_over(Feed *feed, const GArray *notices, int64_t cursor)
{
    for (guint i = 0; i < notices->len; i++) {
        const Notice *notice = &g_array_index(notices, Notice, i);
        if (feed->is_paused)
            return;
        feed->cursor = notice->cursor;
        if (people_may_see(feed->engine->config, notice->request, feed->caller))
            feed->is_paused = !feed->handler(notice, feed->data);
    }
    feed->cursor = cursor;
}

static void catch_up(Feed *feed);

static void on_page(const Page *page, void *data)
{
    Feed *feed = data;
    feed->is_reading = false;
    if (!feed->handler) {
        g_free(feed);
    } else if (page->error) {
        feed->is_paused = true;
        feed->handler(NULL, feed->data);
    } else {
        hand_over(feed, page->notices, page->cursor);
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

void watch_announce(Engine *engine, const Batch *batch, int64_t before)
{
    GHashTableIter each;
    const Request *request;
    g_hash_table_iter_init(&each, batch->changed);
    while (g_hash_table_iter_next(&each, NULL, (void **)&request))
        wake_waiters(engine, request);
    for (GList *link = engine->feeds.head; link; link = link->next) {
        Feed *feed = link->data;
        if (feed->cursor == before && !feed->is_reading)
            hand_over(feed, batch->notices, engine->cursor);
        catch_up(feed);
    }
}
