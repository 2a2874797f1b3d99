#include "engine/ear.h"

#include "net/workers.h"

#define PATIENCE (SECOND / 5) /* Also how long a stop may wait for it. */

struct Ear {
    Workers *thread;
    Db *db;
    void (*heard)(void *data);
    void *data;
    int is_stopping;
};

static void listen_for_one(void *job)
{
    Ear *ear = job;
    while (!g_atomic_int_get(&ear->is_stopping) && !db_hear(ear->db, PATIENCE))
        continue;
}

static void on_heard(void *job)
{
    Ear *ear = job;
    if (g_atomic_int_get(&ear->is_stopping))
        return;
    ear->heard(ear->data);
    workers_push(ear->thread, ear);
}

Ear *ear_open(uv_loop_t *loop, Db *db, void (*heard)(void *data), void *data)
{
    Ear *ear = g_new(Ear, 1);
    *ear = (Ear){workers_new(loop, 1, listen_for_one, on_heard), db, heard, data, false};
    workers_push(ear->thread, ear);
    return ear;
}

void ear_wind_down(Ear *ear)
{
    g_atomic_int_set(&ear->is_stopping, true);
}

bool ear_is_idle(const Ear *ear)
{
    return !workers_load(ear->thread);
}

void ear_close(Ear *ear)
{
    ear_wind_down(ear);
    workers_close(ear->thread);
    db_close(ear->db);
    g_free(ear);
}
