#include "net/workers.h"

#include <glib.h>

struct Workers {
    uv_async_t wake;
    GThreadPool *pool;
    GAsyncQueue *finished;
    void (*work)(void *job);
    void (*done)(void *job);
    int load;
};

static void run_job(void *job, void *data)
{
    Workers *workers = data;
    workers->work(job);
    g_async_queue_push(workers->finished, job);
    uv_async_send(&workers->wake);
}

static void finish_jobs(uv_async_t *wake)
{
    Workers *workers = wake->data;
    /* Only those that have finished by now, so that a stream of jobs cannot starve the loop. */
    for (int count = g_async_queue_length(workers->finished); count > 0; count--) {
        workers->load--;
        workers->done(g_async_queue_pop(workers->finished));
    }
}

Workers *workers_new(uv_loop_t *loop, int threads, void (*work)(void *job), void (*done)(void *job))
{
    Workers *workers = g_new(Workers, 1);
    *workers = (Workers){.finished = g_async_queue_new(), .work = work, .done = done};
    workers->pool =
        g_thread_pool_new(run_job, workers, threads, threads != WORKERS_AS_NEEDED, NULL);
    uv_async_init(loop, &workers->wake, finish_jobs);
    workers->wake.data = workers;
    return workers;
}

void workers_push(Workers *workers, void *job)
{
    workers->load++;
    g_thread_pool_push(workers->pool, job, NULL);
}

int workers_load(const Workers *workers)
{
    return workers->load;
}

static void free_workers(uv_handle_t *wake)
{
    g_free(wake->data);
}

void workers_close(Workers *workers)
{
    g_thread_pool_free(workers->pool, FALSE, TRUE);
    g_async_queue_unref(workers->finished);
    uv_close((uv_handle_t *)&workers->wake, free_workers);
}
