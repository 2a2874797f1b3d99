/* Updates a pending request after the configuration has changed. */
#pragma once

#include "policy/transition.h"

bool review_is_due(const Config *config, const Request *request);

/* Drops the votes of people who have been removed or replaced. Routes the request again if the
 * policy is now stricter or the ladder is no longer usable. Sends a card to anyone who has become
 * entitled to decide. */
void review_apply(Transition *transition);
