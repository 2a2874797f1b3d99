/* The entry point of the state machine, which is a pure function from (configuration, facts,
 * state, event, now) to (next state, effects). It does no I/O, reads no clock and draws no random
 * numbers. The service and `explain` both use it.
 *
 *     Facts *facts = state_machine_facts_needed(config, request, event, now);
 *     ...have the store fill in the facts...
 *     Transition *transition = state_machine_apply(config, facts, request, event, now);
 *     ...save the transition, and only then reply and send...
 *
 * `request` is NULL for EVENT_SUBMIT and EVENT_HAND_OFF, and is never changed. While
 * review_is_due() is true, an EVENT_REVIEW must be applied before any other event. */
#pragma once

#include "policy/transition.h"

Facts *state_machine_facts_needed(const Config *config, const Request *request, const Event *event,
                                  Instant now);

/* The transition borrows every argument. Its `request` is NULL if a new request was refused. */
Transition *state_machine_apply(const Config *config, const Facts *facts, const Request *request,
                                const Event *event, Instant now);
