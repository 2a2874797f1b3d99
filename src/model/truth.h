/* The result of a test on a request. */
#pragma once

#include <stdbool.h>

typedef enum { TRUTH_FALSE, TRUTH_UNKNOWN, TRUTH_TRUE } Truth;

static inline Truth truth_of(bool is_true)
{
    return is_true ? TRUTH_TRUE : TRUTH_FALSE;
}

/* Combines two readings of the same value. The result is known only if they agree. */
static inline Truth truth_agreed(Truth a, Truth b)
{
    return a == b ? a : TRUTH_UNKNOWN;
}
