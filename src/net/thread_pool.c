/* On libuv's threads and locks rather than GLib's pool, whose locks ThreadSanitizer cannot see. */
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

    uv_mutex_t lock; /* For the rest. */
    uv_cond_t has_news;
    GQueue waiting;
    GQueue finished;
    bool is_closing;
};

static void run_jobs(void *data)
{
    ThreadPool *workers = data;
    uv_mutex_lock(&workers->lock);
    while (!workers->is_closing) {
        GList *job = g_queue_pop_head_link(&workers->waiting);
        if (!job) {
            uv_cond_wait(&workers->has_news, &workers->lock);
            continue;
        }
        uv_mutex_unlock(&workers->lock);
        workers->work(job->data);
        uv_mutex_lock(&workers->lock);
        g_queue_push_tail_link(&workers->finished, job);
        uv_mutex_unlock(&workers->lock);
        uv_async_send(&workers->wake);
        uv_mutex_lock(&workers->lock);
    }
    uv_mutex_unlock(&workers->lock);
}

static void finish_jobs(uv_async_t *wake)
{
    ThreadPool *workers = wake->data;
    /* Only those that have finished by now, so that a stream of jobs cannot starve the loop. */
    uv_mutex_lock(&workers->lock);
    GQueue finished = workers->finished;
    g_queue_init(&workers->finished);
    uv_mutex_unlock(&workers->lock);
    while (finished.length) {
        workers->load--;
        workers->done(g_queue_pop_head(&finished));
    }
}

ThreadPool *thread_pool_new(uv_loop_t *loop, int threads, void (*work)(void *job),
                            void (*done)(void *job))
{
    ThreadPool *workers = g_new(ThreadPool, 1);
    *workers = (ThreadPool){.work = work,
                            .done = done,
                            .threads = g_array_new(FALSE, FALSE, sizeof(uv_thread_t)),
                            .max_threads = threads};
    uv_mutex_init(&workers->lock);
    uv_cond_init(&workers->has_news);
    uv_async_init(loop, &workers->wake, finish_jobs);
    workers->wake.data = workers;
    return workers;
}

void thread_pool_push(ThreadPool *workers, void *job)
{
    uv_mutex_lock(&workers->lock);
    g_queue_push_tail(&workers->waiting, job);
    uv_mutex_unlock(&workers->lock);
    uv_cond_signal(&workers->has_news);

    uv_thread_t thread;
    int count = (int)workers->threads->len;
    if (++workers->load > count && count < workers->max_threads &&
        uv_thread_create(&thread, run_jobs, workers) == 0)
        g_array_append_val(workers->threads, thread);
    if (!workers->threads->len)
        g_error("There is no room for a thread.");
}

int thread_pool_load(const ThreadPool *workers)
{
    return workers->load;
}

static void free_workers(uv_handle_t *wake)
{
    g_free(wake->data);
}

void thread_pool_close(ThreadPool *workers)
{
    uv_mutex_lock(&workers->lock);
    workers->is_closing = true;
    uv_cond_broadcast(&workers->has_news);
    uv_mutex_unlock(&workers->lock);
    for (guint i = 0; i < workers->threads->len; i++)
        uv_thread_join(&g_array_index(workers->threads, uv_thread_t, i));
    g_array_unref(workers->threads);
    uv_cond_destroy(&workers->has_news);
    uv_mutex_destroy(&workers->lock);
    uv_close((uv_handle_t *)&workers->wake, free_workers);
}
