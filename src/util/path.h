/* File paths as text. Nothing here looks at a file system. */
#pragma once

#include "util/arena.h"

#include <stdbool.h>

/* Removes "." segments and repeated slashes, and resolves ".." against the segment before it. It
 * keeps a leading "./", a trailing slash, and the scheme and host of a URL. Returns `path` itself
 * if it is already normal. */
const char *path_normalize(Arena *arena, const char *path);

/* `path` if it is absolute, and otherwise `folder`/`path`. The result is not normalized. */
const char *path_join(Arena *arena, const char *folder, const char *path);

/* Whether `path` is `folder` or is inside it. Both must be absolute and normalized. */
bool path_is_under(const char *path, const char *folder);
