/* The inside of Channels, and what the channels share. */
#pragma once

#include "cards/text_cards.h"
#include "channels/channels.h"
#include "net/mailer.h"

typedef struct SlackSocket SlackSocket;
typedef struct SmsPoller SmsPoller;

struct Channels {
    uv_loop_t *loop;
    const Templates *templates;
    Transfers *transfers;
    Mailer *mailer;
    Engine *engine;        /* NULL until it listens. */
    GHashTable *slack_ids; /* See slack_api.c. */
    SlackSocket *slack_socket;
    SmsPoller *sms_poller;
};

/* The card for an attempt at one request, with its reader's zone and link. Notes what it masks. */
const Card *hub_card(const Templates *templates, Attempt *attempt, Way way);

/* The words for an attempt that is a digest. */
const Json *hub_digest_words(const Templates *templates, Attempt *attempt);

/* The words of a sign-in message, and in `link` its link. */
const char *hub_sign_in(const Templates *templates, Attempt *attempt, const char **link);

/* For an HTTP answer that is not a success: why, in the arena. */
const char *hub_describe(Arena *arena, const Answer *answer);

/* Each `compose` sets the attempt's extent. Each `send` finishes the attempt. */
const char *webhook_compose(const Templates *templates, Attempt *attempt);
const char *slack_compose(const Templates *templates, Attempt *attempt);
const char *sms_compose(const Templates *templates, Attempt *attempt);
Letter email_compose(const Templates *templates, Attempt *attempt);

void webhook_send(Channels *channels, Attempt *attempt);
void slack_send(Channels *channels, Attempt *attempt);
void sms_send(Channels *channels, Attempt *attempt);
void email_send(Channels *channels, Attempt *attempt);

/* The value of a webhook-signature header. Caller frees. */
char *webhook_signature(Span secret, const char *id, const char *timestamp, const char *body);

/* How to reach the mail server, without a message. */
Mail email_server(const Channel *channel);
