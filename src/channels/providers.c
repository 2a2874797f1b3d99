#include "channels/providers.h"

#define PROVIDER_ADDRESS(name, ...) &name##_provider,
const ChannelProvider *const channel_providers[] = {
    CHANNEL_LIST(PROVIDER_ADDRESS, PROVIDER_ADDRESS)};

const ChannelProvider *provider_of(const Channel *channel)
{
    return (const ChannelProvider *)channel->type;
}

const Channel *config_channel_of(const Config *config, const ChannelProvider *provider)
{
    const Channel *channel = config_channel(config, provider->type.name);
    return channel && channel->type == &provider->type ? channel : NULL;
}
