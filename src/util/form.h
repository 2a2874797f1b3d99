/* application/x-www-form-urlencoded. A form's fields are a list of names and values, in turn. */
#pragma once

#include "util/text.h"

/* NULL unless it is well formed, and UTF-8. */
Names form_read(Arena *arena, const char *text);
const char *form_write(Arena *arena, Names fields);

/* The first value with this name, or NULL. */
const char *form_value(Names fields, const char *name);

/* A copy of the list with one more field at its end; the same list if `value` is NULL. */
Names form_with(Arena *arena, Names fields, const char *name, const char *value);
