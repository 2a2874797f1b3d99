/* This uses libuv's threads and locks instead of GLib's pool, because ThreadSanitizer cannot see
 * GLib's locks. */
#include "net/thread_pool.h"

#include <glib.h>
#include <stdbool.h>

struct ThreadPool {
    uv_async_t wake;
    void (*work)(void *job);
    void (*done)(void *job);
    GArray *threads; /* Started as jobs need them. */
    int max_threads;
    int load;

    uv_mutex_t lock; /* Guards the fields below. */
    uv_cond_t changed;
    GQueue waiting;
    GQueue finished;
    bool is_closing;
};

static void run_jobs(void *data)
{
    ThreadPool *pool = data;
    uv_mutex_lock(&pool->lock);
    while (!pool->is_closing) {
        GList *job = g_queue_pop_head_link(&pool->waiting);
        if (!job) {
            uv_cond_wait(&pool->changed, &pool->lock);
            continue;
        }
        uv_mutex_unlock(&pool->lock);
        pool->work(job->data);
        uv_mutex_lock(&pool->lock);
        g_queue_push_tail_link(&pool->finished, job);
        uv_mutex_unlock(&pool->lock);
        uv_async_send(&pool->wake);
        uv_mutex_lock(&pool->lock);
    }
    uv_mutex_unlock(&pool->lock);
}

static void finish_jobs(uv_async_t *wake)
{
    ThreadPool *pool = wake->data;
    /* Take only the jobs that have finished so far, so that a stream of jobs cannot starve the
     * loop. */
    uv_mutex_lock(&pool->lock);
    GQueue finished = pool->finished;
    g_queue_init(&pool->finished);
    uv_mutex_unlock(&pool->lock);
    while (finished.length) {
        pool->load--;
        pool->done(g_queue_pop_head(&finished));
    }
}

ThreadPool *thread_pool_new(uv_loop_t *loop, int threads, void (*work)(void *job),
                            void (*done)(void *job))
{
    ThreadPool *pool = g_new(ThreadPool, 1);
    *pool = (ThreadPool){.work = work,
                         .done = done,
                         .threads = g_array_new(FALSE, FALSE, sizeof(uv_thread_t)),
                         .max_threads = threads};
    uv_mutex_init(&pool->lock);
    uv_cond_init(&pool->changed);
    uv_async_init(loop, &pool->wake, finish_jobs);
    pool->wake.data = pool;
    return pool;
}

void thread_pool_push(ThreadPool *pool, void *job)
{
    uv_mutex_lock(&pool->lock);
    g_queue_push_tail(&pool->waiting, job);
    uv_mutex_unlock(&pool->lock);
    uv_cond_signal(&pool->changed);

    uv_thread_t thread;
    int count = (int)pool->threads->len;
    if (++pool->load > count && count < pool->max_threads &&
        uv_thread_create(&thread, run_jobs, pool) == 0)
        g_array_append_val(pool->threads, thread);
    if (!pool->threads->len)
        g_error("Cannot start a worker thread.");
}

int thread_pool_load(const ThreadPool *pool)
{
    return pool->load;
}

static void free_pool(uv_handle_t *wake)
{
    g_free(wake->data);
}

void thread_pool_close(ThreadPool *pool)
{
    uv_mutex_lock(&pool->lock);
    pool->is_closing = true;
    uv_cond_broadcast(&pool->changed);
    uv_mutex_unlock(&pool->lock);
    for (guint i = 0; i < pool->threads->len; i++)
        uv_thread_join(&g_array_index(pool->threads, uv_thread_t, i));
    g_array_unref(pool->threads);
    uv_cond_destroy(&pool->changed);
    uv_mutex_destroy(&pool->lock);
    uv_close((uv_handle_t *)&pool->wake, free_pool);
}
