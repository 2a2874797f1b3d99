/* Reads a number or a boolean as a person types it, in whichever convention they are used to. */
#pragma once

#include "util/json.h"

/* `type` is JSON_NUMBER or JSON_BOOL. "1,250,000", "1 250,5" and "+5" are numbers. One that can be
 * read in two ways, such as "1.500", is refused with both readings. An error starts with `name`,
 * which is also its field. */
const Json *typed_value_read(Arena *arena, const char *name, JsonType type, const char *typed,
                             GError **error);
