/* A person's decision, and cancelling: the one path that every channel's answer takes. */
#pragma once

#include "policy/transition.h"

void vote_decide(Transition *transition);
void vote_cancel(Transition *transition);
