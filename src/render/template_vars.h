/* Template variables: a JSON object of strings, in an arena. NULL counts as an empty object. */
#pragma once

#include "util/json.h"

/* These return a copy of `vars` with variables added. */
const Json *vars_with_text(Arena *arena, const Json *vars, const char *name, const char *text);
const Json *vars_with_flag(Arena *arena, const Json *vars, const char *name, bool flag);
const Json *vars_with_all(Arena *arena, const Json *vars, const Json *more);

/* Replaces line breaks with spaces, so that a person's comment can be used within a sentence.
 * Returns NULL if `text` is NULL. */
const char *vars_on_one_line(Arena *arena, const char *text);
