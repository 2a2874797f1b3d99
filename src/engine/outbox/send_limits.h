/* Which send queue a message goes into, and how fast that queue may run. */
#pragma once

#include "model/message.h"

/* Each destination has its own queue. Edits to existing cards share one for their channel, because
 * the service limits them together. */
const char *send_queue_name(const Config *config, const Message *message);

SendLimits send_limits_of(const Config *config, const char *queue);
