/* Whether a message is still worth sending, and what its fate means for the request. */
#pragma once

#include "core/step.h"

/* When to send it: `now`, or when its people are next at work, or NEVER if it is stale. */
Instant delivery_due(const Config *config, const Request *request, const Message *message,
                     Instant now);

/* Records an attempt. When none of a step's channels works, the next step starts. */
void delivery_note(Step *step);
