/* Which send queue a message goes into, and how fast that queue may run. */
#pragma once

#include "model/message.h"

/* Each destination has its own queue. Edits to existing cards share one queue per channel, because
 * the service applies one rate limit to all of them. */
const char *send_queue_name(const Config *config, const Message *message);

SendLimits send_limits_of(const Config *config, const char *queue);
