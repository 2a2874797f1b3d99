/* Creates requests: those that an agent submits, and the hand-offs that okayd creates for a
 * session. */
#pragma once

#include "policy/transition.h"

void intake_facts_needed(Facts *facts, const Config *config, const Event *event, Instant now);
void intake_submit(Transition *transition);
void intake_hand_off(Transition *transition);

/* The policy result for a hand-off. It inherits the masks of the request `paused`. */
PolicyResult intake_hand_off_policy_result(const Config *config, const Request *paused, Limit limit,
                                           Instant now);

/* Writes the request's current version and its policy result into an audit entry's payload. */
void intake_describe_version(GString *payload, const Request *request);
