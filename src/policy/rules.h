/* Evaluates the policy: turns a configuration, a submission and its history into the policy result
 * that says how the request is to be decided. */
#pragma once

#include "policy/facts.h"

/* The result of evaluating one rule or trigger. */
typedef struct {
    const Rule *rule;
    bool is_trigger;
    Truth truth;
    const Condition
        *deciding_condition; /* The first false test, else the first unknown one, else NULL. */
} RuleResult;

/* Evaluates the policy for `facts->subject`. `draw` is a uniformly random number, used for
 * sampling. The result points into `config` and `facts`. If `rule_results` is not NULL, a
 * RuleResult is appended to it for each rule and trigger that was evaluated. */
PolicyResult policy_evaluate(const Config *config, const Facts *facts, uint32_t draw,
                             GArray *rule_results);

/* Adds the masks of `other` that `settings` does not already have. */
void approval_settings_add_masks(Arena *arena, ApprovalSettings *settings,
                                 const ApprovalSettings *other);
/* Makes `settings` at least as strict as `other` in everything except the ladder. */
void approval_settings_merge_strictest(Arena *arena, ApprovalSettings *settings,
                                       const ApprovalSettings *other);

/* The first ladder step that may decide under this policy result. */
int policy_result_first_step(const PolicyResult *policy_result);

/* What happens at the deadline: the stricter of the policy's setting and the agent's. If neither
 * states one, the default is EXPIRY_REJECT. */
OnExpiry policy_result_on_expiry(const PolicyResult *policy_result, const Submission *submission);

/* Whether the policy result and the submission allow approval on expiry. escalation.c checks the
 * remaining conditions, such as delivery in time. */
bool policy_result_may_approve_on_expiry(const PolicyResult *policy_result,
                                         const Submission *submission);
