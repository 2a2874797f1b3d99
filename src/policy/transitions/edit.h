/* Modify: a person's changes make a new version, which the policy judges afresh. */
#pragma once

#include "policy/transition.h"

void edit_facts_needed(Facts *facts, const Config *config, const Request *request,
                       const Event *event, Instant now);

/* Moves the request to the new version, or refuses the edit and changes nothing. Afterwards the
 * editor is its only decider if they may approve it, and `step` is where to ask for any more. */
bool edit_apply(Transition *transition, const Person *editor);
