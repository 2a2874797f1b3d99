/* Every suite, and what they share. */
#pragma once

#include "util/arena.h"

#include <check.h>
#include <string.h>

#undef fail /* Check's old name for ck_abort_msg() would hide ours. */

// clang-format off
#define SUITES(X) \
    X(json) X(loop) X(text) X(signing) X(config) X(policy) X(timeline) X(decision) X(edit) X(permit) \
    X(view) X(history) X(session) X(store) X(disk) X(record) X(card) X(sms) X(clock) X(review) \
    X(aliases) X(simulation)
// clang-format on

#define DECLARE_SUITE(name) void add_##name##_tests(TCase *tests);
SUITES(DECLARE_SUITE)

/* Emptied after each test. */
extern Arena *scratch;

#define ADD_TABLE(tests, test, rows) tcase_add_loop_test(tests, test, 0, G_N_ELEMENTS(rows))

#define assert_contains(text, part) check_contains(text, part, __LINE__)
void check_contains(const char *text, const char *part, int line);

/* JSON with ' for ", which is easier to read in C. */
const char *quoted(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* For property tests: OKAYD_SEED, else always the same. */
guint32 test_seed(void);
