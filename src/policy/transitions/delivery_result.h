/* Records the result of sending or opening a card, and falls back to other channels on failure. */
#pragma once

#include "policy/transition.h"

/* Records an attempt. If it is not getting through, its people's other channels are tried; and when
 * nobody on the step can be reached, the next starts. */
void delivery_record_result(Transition *transition);

/* Records who was shown which version on its page. */
void delivery_record_opened(Transition *transition);

/* The entry for an attempt. The caller frees its payload. */
AuditEntry delivery_entry(const Message *message, const DeliveryResult *delivery_result);
