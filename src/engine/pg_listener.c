#include "engine/pg_listener.h"

#include "net/thread_pool.h"

/* This is also the longest that the listener can delay a shutdown. */
#define TIMEOUT (SECOND / 5)

struct PgListener {
    ThreadPool *thread;
    Db *db;
    void (*on_commit)(void *data);
    void *data;
    int is_stopping;
};

static void wait_for_commit(void *job)
{
    PgListener *pg_listener = job;
    while (!g_atomic_int_get(&pg_listener->is_stopping) &&
           !db_wait_for_commit(pg_listener->db, TIMEOUT))
        continue;
}

static void finish_wait(void *job)
{
    PgListener *pg_listener = job;
    if (g_atomic_int_get(&pg_listener->is_stopping))
        return;
    pg_listener->on_commit(pg_listener->data);
    thread_pool_push(pg_listener->thread, pg_listener);
}

PgListener *pg_listener_open(uv_loop_t *loop, Db *db, void (*on_commit)(void *data), void *data)
{
    PgListener *pg_listener = g_new(PgListener, 1);
    *pg_listener = (PgListener){thread_pool_new(loop, 1, wait_for_commit, finish_wait), db,
                                on_commit, data, false};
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
