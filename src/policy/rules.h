/* Judging: from a configuration, a submission and its history to the terms on which it is decided.
 */
#pragma once

#include "policy/facts.h"

/* How one rule or trigger came out. */
typedef struct {
    const Rule *rule;
    bool is_trigger;
    Truth truth;
    const Condition *because; /* The first false test, else the first unknown one, else NULL. */
} RuleResult;

/* Judges `facts->subject`. `draw` is uniformly random. The terms point into `config` and `facts`.
 * If `trials` is not NULL, a RuleResult is appended for each rule and trigger that was tried. */
PolicyResult policy_evaluate(const Config *config, const Facts *facts, uint32_t draw,
                             GArray *trials);

/* Adds those of `other`'s masks that it does not have. */
void approval_settings_add_masks(Arena *arena, ApprovalSettings *settings,
                                 const ApprovalSettings *other);
/* Makes it at least as strict as `other` in everything but the ladder. */
void approval_settings_merge_strictest(Arena *arena, ApprovalSettings *settings,
                                       const ApprovalSettings *other);

/* The first step of the ladder that may decide under these terms. */
int policy_result_first_step(const PolicyResult *policy_result);

/* What happens at the deadline: the stricter of what the policy and the caller say, else reject. */
OnExpiry policy_result_on_expiry(const PolicyResult *policy_result, const Submission *submission);

/* Whether nothing in the judgement itself stands against an approval on expiry. */
bool policy_result_may_approve_on_expiry(const PolicyResult *policy_result,
                                         const Submission *submission);
