/* Erasing a closed request. What is left says who asked, for what type, who decided and how; it has
 * nothing that the agent or a person wrote, and permits nothing. */
#pragma once

#include "policy/transition.h"

bool erasure_is_possible(const Request *request, GError **error);
void erasure_apply(Transition *transition);

/* Refuses the step's event if its request is erased, and the event would act on it. */
bool erasure_blocks(Transition *transition);
