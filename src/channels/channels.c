#include "channels/internal.h"

#include "auth/links.h"
#include "auth/login_token.h"
#include "channels/slack/slack.h"
#include "channels/sms/twilio.h"

Channels *channels_new(uv_loop_t *loop, const Templates *templates)
{
    Channels *channels = g_new(Channels, 1);
    *channels =
        (Channels){loop, templates, http_client_new(loop), smtp_new(loop),
                   .slack_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    channels->slack_socket = slack_socket_new(channels);
    channels->sms_poller = sms_poller_new(channels);
    return channels;
}

const Card *channel_card(const Templates *templates, SendAttempt *attempt, DecisionVia via)
{
    const Request *request = attempt->items->request;
    const Message *message = &attempt->items->message;
    const Person *person = attempt->to.person;
    bool is_update = message->purpose == PURPOSE_UPDATE;
    CardContext audience = {
        .config = attempt->config,
        .templates = templates,
        .zone = card_zone(attempt->config, request, person),
        .now = attempt->now,
        .via = via,
        .link = person ? link_for_person(attempt->arena, attempt->config, attempt->keyring, request,
                                         person)
                       : link_to_request(attempt->arena, attempt->config, request->id),
        .is_reminder = !is_update && attempt->earlier.version == request->version,
        .is_superseded = is_update && request->status == STATUS_PENDING &&
                         attempt->earlier.version != request->version,
        .is_notice = attempt->to.channel->type == CHANNEL_WEBHOOK,
    };
    const Card *card = card_new(attempt->arena, request, &audience);
    attempt->receipt.masked = card->masked;
    return card;
}

const Json *channel_digest_vars(const Templates *templates, SendAttempt *attempt)
{
    const Request *requests[LISTED_IN_DIGEST];
    for (int i = 0; i < MIN(attempt->count, LISTED_IN_DIGEST); i++)
        requests[i] = attempt->items[i].request;
    CardContext audience = {
        attempt->config, templates, .now = attempt->now,
        .zone = card_zone(attempt->config, attempt->items->request, attempt->to.person),
        .link = link_to_inbox(attempt->arena, attempt->config)};
    attempt->receipt.extent = SHOWN_DIGEST;
    return card_digest_words(attempt->arena, requests, attempt->count, &audience);
}

const char *channel_sign_in_text(const Templates *templates, SendAttempt *attempt,
                                 const char **link)
{
    Arena *arena = attempt->arena;
    const char *login_token = attempt->items->message.text;
    *link = login_token_link(arena, attempt->config, attempt->keyring, login_token,
                             LOGIN_TOKEN_SENT, attempt->to.person);
    return template_phrase(arena, templates, "sign_in",
                           vars_with_text(arena, NULL, "code",
                                          login_token_code(arena, attempt->config, attempt->keyring,
                                                           login_token, attempt->to.person)));
}

const char *http_describe_failure(Arena *arena, const HttpResponse *answer)
{
    return answer->failure ? answer->failure : arena_printf(arena, "HTTP %ld", answer->status);
}

static bool has_address(const SendAttempt *attempt)
{
    const Destination *to = &attempt->to;
    if (to->channel->type == CHANNEL_WEBHOOK || attempt->earlier.address)
        return true;
    return to->person ? person_has_address(to->person, to->channel->type)
                      : to->group && to->group->slack_channel;
}

void channels_send(SendAttempt *attempt, void *channels)
{
    static void (*const senders[])(Channels *, SendAttempt *) = {[CHANNEL_SLACK] = slack_send,
                                                                 [CHANNEL_EMAIL] = email_send,
                                                                 [CHANNEL_SMS] = sms_send,
                                                                 [CHANNEL_WEBHOOK] = webhook_send};
    attempt->now = instant_now();
    if (has_address(attempt))
        senders[attempt->to.channel->type](channels, attempt);
    else
        attempt_finish(attempt, DELIVERY_FAILED, "the configuration gives no address for it");
}

const char *channels_compose(const Templates *templates, SendAttempt *attempt, bool html)
{
    switch (attempt->to.channel->type) {
    case CHANNEL_SLACK:
        return slack_compose(templates, attempt);
    case CHANNEL_SMS:
        return sms_compose(templates, attempt);
    case CHANNEL_WEBHOOK:
        return webhook_compose(templates, attempt);
    case CHANNEL_EMAIL:
        break;
    }
    EmailContent letter = email_compose(templates, attempt);
    return html ? letter.html
                : arena_printf(attempt->arena, "Subject: %s\n\n%s", letter.subject, letter.text);
}

void channels_listen(Channels *channels, Engine *engine)
{
    const Config *config = engine_config(engine);
    const Channel *slack = config_channel_of_type(config, CHANNEL_SLACK);
    channels->engine = engine;
    g_hash_table_remove_all(channels->slack_ids);
    slack_socket_use(channels->slack_socket, slack && slack->app_token ? slack : NULL);
    sms_poller_run(channels->sms_poller, config_channel_of_type(config, CHANNEL_SMS));
}

void channels_set_templates(Channels *channels, const Templates *templates)
{
    templates_unref(channels->templates);
    channels->templates = templates;
}

const Templates *channels_templates(const Channels *channels)
{
    return channels->templates;
}

const char *channels_trouble(const Channels *channels, ChannelType type)
{
    if (type == CHANNEL_SLACK)
        return slack_socket_trouble(channels->slack_socket);
    return type == CHANNEL_SMS ? sms_poller_trouble(channels->sms_poller) : NULL;
}

void channels_begin_shutdown(Channels *channels)
{
    slack_socket_use(channels->slack_socket, NULL);
    sms_poller_run(channels->sms_poller, NULL);
}

void channels_abort(Channels *channels)
{
    http_client_abort(channels->http_client);
    smtp_abort(channels->smtp);
}

bool channels_is_idle(const Channels *channels)
{
    return http_client_is_idle(channels->http_client) && smtp_is_idle(channels->smtp) &&
           slack_socket_is_idle(channels->slack_socket);
}

void channels_close(Channels *channels)
{
    slack_socket_close(channels->slack_socket);
    sms_poller_close(channels->sms_poller);
    http_client_close(channels->http_client);
    smtp_close(channels->smtp);
}

void channels_free(Channels *channels)
{
    slack_socket_free(channels->slack_socket);
    g_hash_table_unref(channels->slack_ids);
    templates_unref(channels->templates);
    g_free(channels);
}
