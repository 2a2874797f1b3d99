/* Chooses a queue's provider by the scheme of its URL. */
#pragma once

#include "model/channel.h"
#include "queues/queue.h"

/* Results go through the outbox, so each queue is also a channel, of this type. */
extern const ChannelType queue_channel_type;

/* Reads the URL into the channel's settings, and returns them for the caller to name the queues. */
QueueSettings *queue_configure(Channel *channel, Setting url);

/* Returns NULL if `channel` is NULL or is not a queue. */
const QueueSettings *queue_settings_of(const Channel *channel);
