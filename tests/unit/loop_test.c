#include "net/loop.h"
#include "suites.h"

static void ring(uv_timer_t *timer)
{
    *(bool *)timer->data = true;
}

static bool has_rung(void *rang)
{
    return *(bool *)rang;
}

START_TEST(a_job_that_a_timer_finishes_does_not_sleep_on)
{
    uv_loop_t loop;
    bool rang[2] = {false};
    uv_timer_t timers[] = {{.data = &rang[0]}, {.data = &rang[1]}};
    uv_loop_init(&loop);
    for (int i = 0; i < 2; i++) {
        uv_timer_init(&loop, &timers[i]);
        uv_timer_start(&timers[i], ring, i ? 10000 : 0, 0);
    }
    loop_run_until(&loop, has_rung, &rang[0]);
    ck_assert(rang[0] && !rang[1]);
    for (int i = 0; i < 2; i++)
        uv_close((uv_handle_t *)&timers[i], NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    ck_assert_int_eq(uv_loop_close(&loop), 0);
}
END_TEST

void add_loop_tests(TCase *tests)
{
    tcase_add_test(tests, a_job_that_a_timer_finishes_does_not_sleep_on);
}
