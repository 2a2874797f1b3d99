/* What the fuzz targets share. A target states its properties with g_assert(). */
#pragma once

#include "util/json.h"

/* Each target defines this. A NUL follows `text`. */
void fuzz(Arena *arena, const char *text, size_t length);

/* What every file seems to hold, but for the list of time zones; NULL if none seems to exist. */
extern const char *contents_of_every_file;

/* A refusal must be one that can be sent to a caller. */
void check_problem(Arena *arena, const GError *error);

bool json_equal(Arena *arena, const Json *a, const Json *b);
