/* Redis Streams as a queue. Requests are read through the consumer group "okayd". */
#pragma once

#include "queues/queue.h"

extern const QueueProvider redis_provider;
