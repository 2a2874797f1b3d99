/* Moves a pending request along its ladder as time passes, and ends it at its deadline. */
#pragma once

#include "core/step.h"

/* Puts a new request on its first step, or rejects it if nobody can be asked. */
void progress_start(Step *step);

/* Whether enough people remain, and one of them can be asked in time, from `ladder_step` on. */
bool progress_can_ask(const Config *config, const Request *request, int ladder_step, Instant now);

/* Makes it `ladder_step`'s turn now. Does nothing if no step from there on can be asked. */
void progress_move_to(Step *step, int ladder_step);

/* Applies the deadline, if it has come. Every decision starts here, so that a late timer admits no
 * late yes. */
void progress_check_deadline(Step *step);

/* Does whatever is due, and sets the timer. Harmless when early, repeated or closed. */
void progress_catch_up(Step *step);

/* Closes it without any person's decision. */
void progress_end_unanswered(Step *step, Status status, Reason reason);
