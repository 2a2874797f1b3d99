/* The table of channel providers, in the order of model/channel_list.h. */
#pragma once

#include "channels/provider.h"

#define DECLARE_PROVIDER(name, ...) extern const ChannelProvider name##_provider;
CHANNEL_LIST(DECLARE_PROVIDER, DECLARE_PROVIDER)

extern const ChannelProvider *const channel_providers[CHANNEL_TYPE_COUNT];

/* The channel must not be an agent's queue. */
const ChannelProvider *provider_of(const Channel *channel);

/* The channel that is named for the provider, or NULL if there is none. */
const Channel *config_channel_of(const Config *config, const ChannelProvider *provider);
