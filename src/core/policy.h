/* Judging: from a configuration, a submission and its history to the terms on which it is decided.
 */
#pragma once

#include "core/facts.h"

/* How one rule or trigger came out. */
typedef struct {
    const Rule *rule;
    bool is_trigger;
    Truth truth;
    const Condition *because; /* The first false test, else the first unknown one, else NULL. */
} Trial;

/* Judges `facts->subject`. `draw` is uniformly random. The terms point into `config` and `facts`.
 * If `trials` is not NULL, a Trial is appended for each rule and trigger that was tried. */
Terms policy_judge(const Config *config, const Facts *facts, uint32_t draw, GArray *trials);

/* Adds those of `other`'s masks that it does not have. */
void handling_add_masks(Arena *arena, Handling *handling, const Handling *other);
/* Makes it at least as strict as `other` in everything but the ladder. */
void handling_demand_both(Arena *arena, Handling *handling, const Handling *other);

/* The first step of the ladder that may decide under these terms. */
int terms_first_step(const Terms *terms);

/* What happens at the deadline: the stricter of what the policy and the caller say, else reject. */
OnExpiry terms_on_expiry(const Terms *terms, const Submission *submission);

/* Whether nothing in the judgement itself stands against an approval on expiry. */
bool terms_may_lapse_into_approval(const Terms *terms, const Submission *submission);
