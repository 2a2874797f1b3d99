/* Threads that do blocking work for the loop. Everything here is called on the loop. */
#pragma once

#include <uv.h>

typedef struct ThreadPool ThreadPool;

enum { THREADS_AS_NEEDED = 10000 }; /* Pass as `threads` to give every job its own thread. */

/* `work` runs on one of the threads, then `done` on the loop. Both get the job. */
ThreadPool *thread_pool_new(uv_loop_t *loop, int threads, void (*work)(void *job),
                            void (*done)(void *job));
void thread_pool_push(ThreadPool *pool, void *job);

/* The number of jobs that have been pushed and are not yet done. */
int thread_pool_load(const ThreadPool *pool);

/* The load must be zero. The loop must run again to finish freeing. */
void thread_pool_close(ThreadPool *pool);
