/* The words that fill a template: a JSON object of texts, in an arena. NULL is an empty one. */
#pragma once

#include "base/json.h"

/* `words` with one more. */
const Json *words_with_text(Arena *arena, const Json *words, const char *name, const char *text);
const Json *words_with_flag(Arena *arena, const Json *words, const char *name, bool flag);
const Json *words_with_all(Arena *arena, const Json *words, const Json *more);

/* A person's remark with its line breaks as spaces, to stand in a sentence. NULL stays NULL. */
const char *words_on_one_line(Arena *arena, const char *text);
