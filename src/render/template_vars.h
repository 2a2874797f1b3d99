/* The words that fill a template: a JSON object of texts, in an arena. NULL is an empty one. */
#pragma once

#include "util/json.h"

/* `vars` with one more. */
const Json *vars_with_text(Arena *arena, const Json *vars, const char *name, const char *text);
const Json *vars_with_flag(Arena *arena, const Json *vars, const char *name, bool flag);
const Json *vars_with_all(Arena *arena, const Json *vars, const Json *more);

/* A person's remark with its line breaks as spaces, to stand in a sentence. NULL stays NULL. */
const char *vars_on_one_line(Arena *arena, const char *text);
