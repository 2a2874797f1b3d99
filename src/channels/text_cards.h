/* A card as an email, a text, or a notice for a shared service. All is in the card's arena. */
#pragma once

#include "render/card.h"

typedef struct {
    const char *subject;
    const char *text;
    const char *html; /* May be NULL. */
} EmailContent;

ShownPart email_card(const Card *card, EmailContent *letter);

/* `code` is NULL if there is none to reply with. */
Rendering sms_card(const Card *card, const char *code);

/* Whether a text fits in four segments, even from a toll-free number. */
bool sms_fits(const char *text);

/* As much of it as does. Caller frees. */
char *sms_fit(const char *text);

/* The JSON body for a webhook that has a `format`. */
Rendering notice_card(const Card *card, const Channel *channel, Purpose purpose);
