/* The email channel: what its files share. */
#pragma once

#include "channels/provider.h"
#include "net/smtp_client.h"
#include "render/card.h"

typedef struct {
    SmtpServer server;
    const char *from;
    const char *from_name; /* May be empty. */
} EmailSettings;

typedef struct {
    const char *subject;
    const char *text;
    const char *html; /* May be NULL. */
} EmailContent;

/* Fills in `content` from the card's arena, and returns how much of the action it shows. */
ShownPart email_card(const Card *card, EmailContent *content);

EmailContent email_compose(const Templates *templates, SendAttempt *attempt);
void email_send(ChannelContext *context, SendAttempt *attempt);
