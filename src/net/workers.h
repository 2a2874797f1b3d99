/* Threads that do blocking work for the loop. Everything here is called on the loop. */
#pragma once

#include <uv.h>

typedef struct Workers Workers;

enum { WORKERS_AS_NEEDED = 10000 }; /* For `threads`: one for every job. */

/* `work` runs on one of the threads, then `done` on the loop. Both get the job. */
Workers *workers_new(uv_loop_t *loop, int threads, void (*work)(void *job),
                     void (*done)(void *job));
void workers_push(Workers *workers, void *job);

/* Jobs pushed and not yet done. */
int workers_load(const Workers *workers);

/* The load must be zero. The loop must run again to finish freeing. */
void workers_close(Workers *workers);
