/* The inside of Channels, and what the channels share. */
#pragma once

#include "channels/channels.h"
#include "channels/text_cards.h"
#include "net/smtp_client.h"

typedef struct SlackSocket SlackSocket;
typedef struct SmsPoller SmsPoller;

struct Channels {
    uv_loop_t *loop;
    const Templates *templates;
    HttpClient *http_client;
    SmtpClient *smtp;
    Engine *engine;        /* NULL until it listens. */
    GHashTable *slack_ids; /* See api.c. */
    SlackSocket *slack_socket;
    SmsPoller *sms_poller;
};

/* The card for an attempt at one request, with its reader's zone and link. Notes what it masks. */
const Card *channel_card(const Templates *templates, SendAttempt *attempt, DecisionVia via);

/* The words for an attempt that is a digest. */
const Json *channel_digest_vars(const Templates *templates, SendAttempt *attempt);

/* The words of a sign-in message, and in `link` its link. */
const char *channel_sign_in_text(const Templates *templates, SendAttempt *attempt,
                                 const char **link);

/* For an HTTP answer that is not a success: why, in the arena. */
const char *http_describe_failure(Arena *arena, const HttpResponse *answer);

/* Each `compose` sets the attempt's extent. Each `send` finishes the attempt. */
const char *webhook_compose(const Templates *templates, SendAttempt *attempt);
const char *slack_compose(const Templates *templates, SendAttempt *attempt);
const char *sms_compose(const Templates *templates, SendAttempt *attempt);
EmailContent email_compose(const Templates *templates, SendAttempt *attempt);

void webhook_send(Channels *channels, SendAttempt *attempt);
void slack_send(Channels *channels, SendAttempt *attempt);
void sms_send(Channels *channels, SendAttempt *attempt);
void email_send(Channels *channels, SendAttempt *attempt);

/* The value of a webhook-signature header. Caller frees. */
char *webhook_signature(Span secret, const char *id, const char *timestamp, const char *body);

/* How to reach the mail server, without a message. */
Mail email_server(const Channel *channel);
