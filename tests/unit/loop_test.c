/* Tests of the event loop helpers. */
#include "net/loop.h"
#include "suites.h"

static void set_fired(uv_timer_t *timer)
{
    *(bool *)timer->data = true;
}

static bool has_fired(void *fired)
{
    return *(bool *)fired;
}

START_TEST(run_until_returns_as_soon_as_a_timer_meets_its_condition)
{
    uv_loop_t loop;
    bool fired[2] = {false};
    uv_timer_t timers[] = {{.data = &fired[0]}, {.data = &fired[1]}};
    uv_loop_init(&loop);
    for (int i = 0; i < 2; i++) {
        uv_timer_init(&loop, &timers[i]);
        uv_timer_start(&timers[i], set_fired, i ? 10000 : 0, 0);
    }
    loop_run_until(&loop, has_fired, &fired[0]);
    ck_assert(fired[0] && !fired[1]);
    for (int i = 0; i < 2; i++)
        uv_close((uv_handle_t *)&timers[i], NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    ck_assert_int_eq(uv_loop_close(&loop), 0);
}
END_TEST

void add_loop_tests(TCase *tests)
{
    tcase_add_test(tests, run_until_returns_as_soon_as_a_timer_meets_its_condition);
}
