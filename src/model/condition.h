/* A rule's `when`: tests on a request, each of which is true, false or unknown. */
#pragma once

#include "util/json.h"

typedef enum { TRUTH_FALSE, TRUTH_UNKNOWN, TRUTH_TRUE } Truth;

typedef enum {
    TEST_LT,
    TEST_LTE,
    TEST_GT,
    TEST_GTE,
    TEST_NOT,
    TEST_CONTAINS,
    TEST_MATCHES,
    TEST_MORE_WORDS_THAN,
    TEST_EXISTS,
    TEST_ONE_OF, /* Has no name: it is written as a value or a list of values. */
} TestKind;
extern const char *const test_names[];

typedef struct Test {
    TestKind kind;
    const Json *operand;        /* An array for TEST_ONE_OF, else a scalar. None for TEST_NOT. */
    const struct Test *negated; /* TEST_NOT */
    /* For TEST_MATCHES: the pattern, and a copy of it that ignores letter case. */
    GRegex *pattern;
    GRegex *caseless_pattern;
} Test;

/* `value` is NULL for a missing field. The result is unknown if the value is missing or of another
 * type, if a string differs only in letter case or outer spaces, or if a regular expression match
 * cannot be completed. */
Truth test_value(const Test *test, const Json *value);

/* Appends a description of the test, such as "gt 5000000". */
void test_describe(GString *out, const Test *test);
