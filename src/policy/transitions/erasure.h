/* Erases a closed request. The erased request still shows who asked, the action type, who decided
 * and the outcome. It contains nothing that the agent or a person wrote, and permits nothing. */
#pragma once

#include "policy/transition.h"

bool erasure_is_possible(const Request *request, GError **error);
void erasure_apply(Transition *transition);

/* If the request is erased and the event would act on it, refuses the event and returns true. */
bool erasure_blocks(Transition *transition);
