/* New requests: an agent's, and the hand-offs that okayd makes for a session. */
#pragma once

#include "policy/transition.h"

void intake_facts_needed(Facts *facts, const Config *config, const Event *event, Instant now);
void intake_submit(Transition *transition);
void intake_hand_off(Transition *transition);

/* The terms of a hand-off, which has the masks of the request `paused`. */
PolicyResult intake_hand_off_policy_result(const Config *config, const Request *paused, Limit limit,
                                           Instant now);

/* Writes a version and its terms into an entry's payload. */
void intake_describe_version(GString *payload, const Request *request);
