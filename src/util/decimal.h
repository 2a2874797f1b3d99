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

/* A number from 0 up in units of 1e-18, for exact sums. */
__extension__ typedef __int128 FixedPoint __attribute__((aligned(8)));

/* Converts a valid JSON number. Returns false if it is negative, which gives 0; if it has more than
 * 18 decimal places, which rounds up; or if it is 1e19 or more, which gives 1e19. */
bool decimal_to_fixed(const char *text, FixedPoint *value);
const char *decimal_from_fixed(Arena *arena, FixedPoint value);
