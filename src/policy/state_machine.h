/* The pure core's front door: (configuration, facts, state, event, now) -> (next state, effects).
 * No I/O, no clock and no randomness. The service and `explain` both come through here.
 *
 *     Facts *facts = state_machine_facts_needed(config, request, event, now);
 *     ...look the answers up...
 *     Step *step = state_machine_apply(config, facts, request, event, now);
 *     ...save it, and only then reply and send...
 *
 * `request` is NULL for EVENT_SUBMIT and EVENT_HAND_OFF, and is never changed. While
 * review_is_due(), an EVENT_REVIEW must come before any other event. */
#pragma once

#include "policy/transition.h"

Facts *state_machine_facts_needed(const Config *config, const Request *request, const Event *event,
                                  Instant now);

/* The step borrows every argument. Its `request` is NULL if a new request was refused. */
Transition *state_machine_apply(const Config *config, const Facts *facts, const Request *request,
                                const Event *event, Instant now);
