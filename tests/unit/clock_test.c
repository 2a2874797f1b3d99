#include "suites.h"

#include "engine/clock_monitor.h"

#define START (20000 * DAY)

typedef struct {
    ClockMonitor monitor;
    Instant wall;
    Instant monotonic;
} Clocks;

/* Lets `passed` go by, sets the wall clock by `step`, and takes a reading. */
static ClockStep read_after(Clocks *clocks, Duration passed, Duration step)
{
    clocks->monotonic += passed;
    clocks->wall += passed + step;
    return clock_monitor_read(&clocks->monitor,
                              (ClockReading){clocks->wall, clocks->monotonic, clocks->monotonic});
}

START_TEST(a_step_ahead_is_trusted_only_once_it_has_lasted)
{
    Clocks clocks = {.wall = START};
    read_after(&clocks, 1, 0);
    ck_assert_int_eq(read_after(&clocks, DAY, 100), CLOCK_STEADY);
    ck_assert_int_eq(read_after(&clocks, SECOND, 400 * DAY), CLOCK_SET_AHEAD);
    read_after(&clocks, HOUR - 1, 0);
    ck_assert_int_lt(clocks.monitor.clock.trusted, START + 2 * DAY);
    read_after(&clocks, 1, 0);
    ck_assert_int_eq(clocks.monitor.clock.trusted, clocks.wall);
}
END_TEST

START_TEST(steady_time_never_goes_back_and_trusted_time_never_leads)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(test_seed());
    Clocks clocks = {.wall = START};
    read_after(&clocks, 1, 0);
    const StoredClock *clock = &clocks.monitor.clock;
    for (int i = 0; i < 10000; i++) {
        Instant steady = clock->latest + clock->set_back;
        Duration passed = g_rand_int_range(random, 1, 10000);
        Duration step =
            g_rand_int_range(random, 0, 4) ? 0 : g_rand_int_range(random, -500, 500) * SECOND;
        ClockStep seen = read_after(&clocks, passed, step);
        if (seen != (step < 0 ? CLOCK_SET_BACK
                     : step   ? CLOCK_SET_AHEAD
                              : CLOCK_STEADY) ||
            clock->latest + clock->set_back < steady + passed || clock->trusted > clocks.wall)
            ck_abort_msg("seed %u, reading %d", test_seed(), i);
    }
    ck_assert_int_gt(clock->set_back, 0);
}
END_TEST

START_TEST(a_step_that_another_node_counted_is_not_counted_again)
{
    Clocks clocks = {.wall = START};
    read_after(&clocks, 1, 0);
    clock_monitor_merge(&clocks.monitor, &(StoredClock){.set_back = HOUR});
    ck_assert_int_eq(read_after(&clocks, SECOND, -HOUR), CLOCK_SET_BACK);
    ck_assert_int_eq(clocks.monitor.clock.set_back, HOUR);
}
END_TEST

void add_clock_tests(TCase *tests)
{
    tcase_add_test(tests, a_step_ahead_is_trusted_only_once_it_has_lasted);
    tcase_add_test(tests, steady_time_never_goes_back_and_trusted_time_never_leads);
    tcase_add_test(tests, a_step_that_another_node_counted_is_not_counted_again);
}
