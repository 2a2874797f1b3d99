/* Resolves the symbolic links in the paths that an action names, so that the policy can judge where
 * they lead. See REAL_PATHS in model/action_fields.h. */
#pragma once

#include "util/json.h"

/* Returns the request with `real_paths` added to its action, unless no path passes through a link.
 * Relative paths start at the action's `cwd`, or else at this program's. */
const Json *real_paths_add(Arena *arena, const Json *request);
