/* A person's decision, and cancelling: the one path that every channel's answer takes. */
#pragma once

#include "core/step.h"

void vote_decide(Step *step);
void vote_cancel(Step *step);
