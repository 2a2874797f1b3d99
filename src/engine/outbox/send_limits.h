/* Which lane a message goes in, and how fast each service lets a lane run. */
#pragma once

#include "model/message.h"

typedef struct {
    int max_in_flight;
    Duration interval; /* Between sends, in the long run. */
    int burst;         /* How many may go at once after a quiet spell. */
    bool has_digests;
} SendLimits;

/* A lane is a destination, but all changes to Slack cards share one, as they share a limit. */
const char *send_queue_name(const Config *config, const Message *message);
SendLimits send_limits_of(const Config *config, const char *lane);
