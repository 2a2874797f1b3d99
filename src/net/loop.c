#include "net/loop.h"

#include <glib.h>

typedef struct {
    uv_prepare_t before_sleep;
    bool (*is_done)(void *data);
    void *data;
} LoopWait;

static void stop_if_done(uv_prepare_t *before_sleep)
{
    const LoopWait *wait = before_sleep->data;
    if (wait->is_done(wait->data))
        uv_stop(before_sleep->loop);
}

static void free_wait(uv_handle_t *before_sleep)
{
    g_free(before_sleep->data);
}

void loop_run_until(uv_loop_t *loop, bool (*is_done)(void *data), void *data)
{
    LoopWait *wait = g_new(LoopWait, 1);
    *wait = (LoopWait){.before_sleep.data = wait, .is_done = is_done, .data = data};
    uv_prepare_init(loop, &wait->before_sleep);
    uv_prepare_start(&wait->before_sleep, stop_if_done);
    while (!is_done(data))
        uv_run(loop, UV_RUN_ONCE);
    uv_close((uv_handle_t *)&wait->before_sleep, free_wait);
}
