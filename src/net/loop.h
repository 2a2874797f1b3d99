/* Waiting on a libuv loop. */
#pragma once

#include <stdbool.h>
#include <uv.h>

/* Runs the loop until `is_done`, which is asked before each sleep. Calling UV_RUN_ONCE until then
 * is not enough: it runs timers first, and goes to sleep even if one of them finished the job.
 * The loop must run again before it is closed. */
void loop_run_until(uv_loop_t *loop, bool (*is_done)(void *data), void *data);
