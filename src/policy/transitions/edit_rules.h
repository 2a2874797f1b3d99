/* What an edit may change, and to what. Every channel's edit is checked here.
 *
 * A handling's `bounds` is a JSON list of {path, min?, max?, values?, only?, sign?}. `only` is
 * "lower" or "higher". `sign` is true if the bound lets the number change its sign. */
#pragma once

#include "model/catalogue.h"
#include "model/config.h"

/* Whether a person may change what is at `path`. Masks are a further matter. */
bool edit_allows_path(const ApprovalSettings *settings, const char *path);

/* Compares a request's edited fields with those that were first asked. Each value must keep its
 * JSON type and its sign, and stay within its bounds. `before` is the version that was edited:
 * values that are as they were there are not checked again. The error's field names the path. */
bool edit_check_values(const ApprovalSettings *settings, const Json *asked, const Json *before,
                       const Json *edited, GError **error);

/* Leaves only the edits that `other` allows too. */
void approval_settings_limit_edits(Arena *arena, ApprovalSettings *settings,
                                   const ApprovalSettings *other);

/* Fails with PROBLEM_EDIT_REFUSED. */
bool edit_refuse(GError **error, const char *path, TextId id, Names arguments);
