/* Tests of the clock monitor, which detects jumps of the wall clock. */
#include "suites.h"

#include "engine/clock_monitor.h"

#define START (20000 * DAY)

typedef struct {
    ClockMonitor monitor;
    Instant wall;
    Instant monotonic;
} Clocks;

/* Advances both clocks by `elapsed`, shifts the wall clock by a further `jump`, and takes a
 * reading. */
static ClockStep read_after(Clocks *clocks, Duration elapsed, Duration jump)
{
    clocks->monotonic += elapsed;
    clocks->wall += elapsed + jump;
    return clock_monitor_read(&clocks->monitor,
                              (ClockReading){clocks->wall, clocks->monotonic, clocks->monotonic});
}

START_TEST(a_forward_jump_is_trusted_only_after_an_hour)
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

START_TEST(steady_time_never_goes_back_and_trusted_time_never_exceeds_wall_time)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(test_seed());
    Clocks clocks = {.wall = START};
    read_after(&clocks, 1, 0);
    const StoredClock *clock = &clocks.monitor.clock;
    for (int i = 0; i < 10000; i++) {
        Instant steady = clock->latest + clock->set_back;
        Duration elapsed = g_rand_int_range(random, 1, 10000);
        Duration jump =
            g_rand_int_range(random, 0, 4) ? 0 : g_rand_int_range(random, -500, 500) * SECOND;
        ClockStep detected = read_after(&clocks, elapsed, jump);
        if (detected != (jump < 0 ? CLOCK_SET_BACK
                         : jump   ? CLOCK_SET_AHEAD
                                  : CLOCK_STEADY) ||
            clock->latest + clock->set_back < steady + elapsed || clock->trusted > clocks.wall)
            ck_abort_msg("seed %u, reading %d", test_seed(), i);
    }
    ck_assert_int_gt(clock->set_back, 0);
}
END_TEST

START_TEST(a_jump_that_another_node_counted_is_not_counted_again)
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
    tcase_add_test(tests, a_forward_jump_is_trusted_only_after_an_hour);
    tcase_add_test(tests, steady_time_never_goes_back_and_trusted_time_never_exceeds_wall_time);
    tcase_add_test(tests, a_jump_that_another_node_counted_is_not_counted_again);
}
