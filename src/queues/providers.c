#include "queues/providers.h"

#include "queues/redis/provider.h"

static const QueueProvider *const providers[] = {&redis_provider};

/* The name is the documented label under which the metrics count a queue's results. */
const ChannelType queue_channel_type = {.name = "webhook", .updates = UPDATE_WHEN_CLOSED};

QueueSettings *queue_configure(Channel *channel, Setting url)
{
    QueueSettings *queue = ARENA_NEW(setting_arena(url), QueueSettings, 1);
    channel->settings = queue;
    channel->limits = (SendLimits){.max_in_flight = 512, .burst = 1};
    queue->url = setting_secret(url);
    /* If no provider has the URL's scheme, the first one refuses the URL and shows its format. */
    queue->provider = providers[0];
    if (!queue->url)
        return queue;
    FOR_EACH(provider, providers, G_N_ELEMENTS(providers))
        if (names_contain((*provider)->schemes, g_uri_peek_scheme(queue->url)))
            queue->provider = *provider;
    queue->provider->configure(queue, url);
    return queue;
}

const QueueSettings *queue_settings_of(const Channel *channel)
{
    return channel && channel->type == &queue_channel_type ? channel->settings : NULL;
}
