#include "channels/channels.h"

#include "channels/diagnostics.h"
#include "channels/providers.h"

struct Channels {
    HttpClient *http_client;
    const Templates *templates;
    ChannelContext contexts[CHANNEL_TYPE_COUNT]; /* In the order of channel_providers. */
};

/* Calls the function of that name in each provider that has one. */
#define CALL_PROVIDERS(channels, function)       \
    for (int i = 0; i < CHANNEL_TYPE_COUNT; i++) \
        if (channel_providers[i]->function)      \
    channel_providers[i]->function(&(channels)->contexts[i])

static int index_of(const ChannelProvider *provider)
{
    int i = 0;
    while (i < CHANNEL_TYPE_COUNT - 1 && channel_providers[i] != provider)
        i++;
    return i;
}

Channels *channels_new(uv_loop_t *loop, const Templates *templates)
{
    Channels *channels = g_new(Channels, 1);
    *channels = (Channels){http_client_new(loop), .templates = templates};
    for (int i = 0; i < CHANNEL_TYPE_COUNT; i++) {
        ChannelContext *context = &channels->contexts[i];
        *context = (ChannelContext){loop, channels->http_client, .templates = templates};
        if (channel_providers[i]->open)
            context->state = channel_providers[i]->open(context);
    }
    return channels;
}

static bool has_address(const SendAttempt *attempt)
{
    const Destination *to = &attempt->to;
    if (!channel_reaches_people(to->channel) || attempt->earlier.address)
        return true;
    return to->person ? channel_can_reach(to->channel, to->person)
                      : channel_group_address(to->channel, to->group) != NULL;
}

void channels_send(Channels *channels, SendAttempt *attempt)
{
    const ChannelProvider *provider = provider_of(attempt->to.channel);
    attempt->now = instant_now();
    if (has_address(attempt))
        provider->send(&channels->contexts[index_of(provider)], attempt);
    else
        attempt_finish(attempt, DELIVERY_FAILED,
                       "the configuration has no address for this recipient");
}

static int index_for_path(const char *path)
{
    for (int i = 0; i < CHANNEL_TYPE_COUNT; i++)
        if (names_contain(channel_providers[i]->paths, path))
            return i;
    return -1;
}

bool channels_have_path(const char *path)
{
    return index_for_path(path) >= 0;
}

void channels_receive(Channels *channels, const char *path, HttpRequest *request)
{
    int i = index_for_path(path);
    g_assert(i >= 0);
    channel_providers[i]->receive(&channels->contexts[i], path, request);
}

void channels_listen(Channels *channels, Engine *engine)
{
    for (int i = 0; i < CHANNEL_TYPE_COUNT; i++) {
        const ChannelProvider *provider = channel_providers[i];
        channels->contexts[i].engine = engine;
        if (provider->listen)
            provider->listen(&channels->contexts[i],
                             config_channel_of(engine_config(engine), provider));
    }
}

void channels_set_templates(Channels *channels, const Templates *templates)
{
    templates_unref(channels->templates);
    channels->templates = templates;
    FOR_EACH(context, channels->contexts, CHANNEL_TYPE_COUNT)
        context->templates = templates;
}

const Templates *channels_templates(const Channels *channels)
{
    return channels->templates;
}

const char *channels_receive_error(const Channels *channels, const Channel *channel)
{
    const ChannelProvider *provider = provider_of(channel);
    return provider->receive_error
               ? provider->receive_error(&channels->contexts[index_of(provider)])
               : NULL;
}

static Diagnostics diagnostics_for(Channels *channels, Arena *arena, const Config *config,
                                   const Channel *channel, GArray *findings)
{
    const ChannelProvider *provider = provider_of(channel);
    return (Diagnostics){arena,
                         &channels->contexts[index_of(provider)],
                         config,
                         channel,
                         provider->remedies,
                         .findings = findings};
}

void channels_diagnose(Channels *channels, Arena *arena, const Config *config, GArray *findings)
{
    FOR_EACH(provider, channel_providers, CHANNEL_TYPE_COUNT) {
        const Channel *channel = config_channel_of(config, *provider);
        if (!channel || !(*provider)->diagnose)
            continue;
        Diagnostics diagnostics = diagnostics_for(channels, arena, config, channel, findings);
        (*provider)->diagnose(&diagnostics);
    }
}

static void on_test_sent(SendAttempt *attempt, void *diagnostics)
{
    diagnostics_finish_call(diagnostics, attempt->delivery_result.detail, NULL);
}

void channels_send_test(Channels *channels, Arena *arena, SendAttempt *attempt, GArray *findings)
{
    Diagnostics diagnostics =
        diagnostics_for(channels, arena, attempt->config, attempt->to.channel, findings);
    attempt->finished = on_test_sent;
    attempt->data = &diagnostics;
    channels_send(channels, attempt);
    const char *problem = diagnostics_wait(&diagnostics);
    diagnostics_add(&diagnostics,
                    arena_printf(arena, "a test card to %s", attempt->items->message.destination),
                    problem, NULL);
    attempt_free(attempt);
}

void channels_begin_shutdown(Channels *channels)
{
    for (int i = 0; i < CHANNEL_TYPE_COUNT; i++)
        if (channel_providers[i]->listen)
            channel_providers[i]->listen(&channels->contexts[i], NULL);
}

void channels_abort(Channels *channels)
{
    http_client_abort(channels->http_client);
    CALL_PROVIDERS(channels, abort);
}

bool channels_is_idle(const Channels *channels)
{
    for (int i = 0; i < CHANNEL_TYPE_COUNT; i++)
        if (channel_providers[i]->is_idle && !channel_providers[i]->is_idle(&channels->contexts[i]))
            return false;
    return http_client_is_idle(channels->http_client);
}

void channels_close(Channels *channels)
{
    CALL_PROVIDERS(channels, close);
    http_client_close(channels->http_client);
}

void channels_free(Channels *channels)
{
    CALL_PROVIDERS(channels, free);
    templates_unref(channels->templates);
    g_free(channels);
}
