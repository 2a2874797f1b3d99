/* Numbers as exact decimal text. Nothing here rounds. */
#pragma once

#include "util/arena.h"

#include <stdbool.h>

/* Reads the JSON number that starts `text`, and sets `*end` to the byte after it. Returns its
 * canonical form: RFC 8785's layout with every significant digit, so "1.50" is "1.5" and "1e3" is
 * "1000". NULL if there is no such number, or its exponent has more than nine digits. */
const char *decimal_read(Arena *arena, const char *text, const char **end);

/* Returns a negative number, zero or a positive number if `a` is less than, equal to or greater
 * than `b`. Both must be valid JSON numbers. */
int decimal_compare(const char *a, const char *b);
