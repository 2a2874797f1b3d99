/* Combines the approval settings of several rules. */
#pragma once

#include "model/config.h"

/* Raises the risk and the number of approvals to at least those of `min`. */
void approval_settings_raise(ApprovalSettings *settings, const ApprovalSettings *min);

/* Adds the masks of `other` that `settings` does not already have. */
void approval_settings_add_masks(Arena *arena, ApprovalSettings *settings,
                                 const ApprovalSettings *other);
/* Makes `settings` at least as strict as `other` in everything except the ladder. */
void approval_settings_merge_strictest(Arena *arena, ApprovalSettings *settings,
                                       const ApprovalSettings *other);
