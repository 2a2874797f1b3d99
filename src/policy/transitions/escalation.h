/* Moves a pending request along its ladder as time passes, and ends it at its deadline. */
#pragma once

#include "policy/transition.h"

/* Puts a new request on its first step, or rejects it if nobody can be asked. */
void escalation_start(Transition *transition);

/* Whether enough people remain, and one of them can be asked in time, from `ladder_step` on. */
bool escalation_can_ask(const Config *config, const Request *request, int ladder_step, Instant now);

/* Moves the request to `ladder_step` now. The step does not change if no step from there on can be
 * asked. */
void escalation_move_to(Transition *transition, int ladder_step);

/* Applies the deadline if it has passed. Every decision calls this first, so that a late timer
 * cannot let a late approval through. */
void escalation_check_deadline(Transition *transition);

/* Does whatever is due, and sets the timer. It is safe to call early, repeatedly, or on a closed
 * request. */
void escalation_catch_up(Transition *transition);

/* Closes the request without a decision by any person. */
void escalation_end_unanswered(Transition *transition, Status status, Reason reason);
