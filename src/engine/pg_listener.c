#include "engine/pg_listener.h"

#include "net/thread_pool.h"

#define TIMEOUT (SECOND / 5) /* Also how long a stop may wait for it. */

struct PgListener {
    ThreadPool *thread;
    Db *db;
    void (*heard)(void *data);
    void *data;
    int is_stopping;
};

static void listen_for_one(void *job)
{
    PgListener *pg_listener = job;
    while (!g_atomic_int_get(&pg_listener->is_stopping) &&
           !db_wait_for_commit(pg_listener->db, TIMEOUT))
        continue;
}

static void on_heard(void *job)
{
    PgListener *pg_listener = job;
    if (g_atomic_int_get(&pg_listener->is_stopping))
        return;
    pg_listener->heard(pg_listener->data);
    thread_pool_push(pg_listener->thread, pg_listener);
}

PgListener *pg_listener_open(uv_loop_t *loop, Db *db, void (*heard)(void *data), void *data)
{
    PgListener *pg_listener = g_new(PgListener, 1);
    *pg_listener =
        (PgListener){thread_pool_new(loop, 1, listen_for_one, on_heard), db, heard, data, false};
    thread_pool_push(pg_listener->thread, pg_listener);
    return pg_listener;
}

void pg_listener_begin_shutdown(PgListener *pg_listener)
{
    g_atomic_int_set(&pg_listener->is_stopping, true);
}

bool pg_listener_is_idle(const PgListener *pg_listener)
{
    return !thread_pool_load(pg_listener->thread);
}

void pg_listener_close(PgListener *pg_listener)
{
    pg_listener_begin_shutdown(pg_listener);
    thread_pool_close(pg_listener->thread);
    db_close(pg_listener->db);
    g_free(pg_listener);
}
