/* Waiting on a libuv loop. */
#pragma once

#include <stdbool.h>
#include <uv.h>

/* Runs the loop until `is_done` returns true. It is checked each time the loop is about to sleep.
 * Repeating UV_RUN_ONCE is not enough, because that runs timers first and then sleeps, even if a
 * timer finished the job. The loop must run again before it is closed. */
void loop_run_until(uv_loop_t *loop, bool (*is_done)(void *data), void *data);
