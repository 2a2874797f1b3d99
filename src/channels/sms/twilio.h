/* Twilio: its API, replies and failures however they arrive, and polling for them. */
#pragma once

#include "channels/internal.h"

/* The code in a test card. No real one is this. */
#define SMS_TEST_CODE "000000"

/* `path` follows the account's own, unless it starts with "/2010". `form` is NULL for a GET, and
 * must last until `done` is called. The answer has its body. */
void twilio_call(Channels *channels, const Channel *twilio, const char *path, const char *form,
                 ResponseHandler *done, void *data);

/* Why a call failed, with Twilio's own code, in the arena. */
const char *twilio_describe(Arena *arena, const HttpResponse *answer);

/* `fields` are the form's names and values, in turn. */
bool twilio_signature_is_valid(const char *token, const char *url, Names fields,
                               const char *signature);

typedef struct {
    enum { SMS_OTHER, SMS_DECISION, SMS_OPT_OUT, SMS_OPT_IN } kind;
    Decision decision;
    int code;
    const char *remark; /* A reason or an answer; NULL if there is none. */
} SmsReply;

/* Nothing but the exact grammar is a decision. */
SmsReply sms_read_reply(Arena *arena, const char *text);

/* A text that came in or, if `failure` is set, one of ours that was not delivered. */
typedef struct {
    const char *sid;
    const char *from;
    const char *body;
    const char *failure;
    Instant sent_at; /* Known only if it was polled for. */
} SmsEvent;

/* Acts on it, once however often it comes. Copies it. `done` gets only an error of the store. */
void sms_take(Channels *channels, const SmsEvent *news, EngineDone *done, void *data);

/* Why a message with this status was not delivered, in the arena; NULL if it may have been. */
const char *twilio_failure(Arena *arena, const char *status, const char *code);

SmsPoller *sms_poller_new(Channels *channels);

/* Polls often if the channel says so, else only to catch what a webhook missed; not at all for
 * NULL. */
void sms_poller_run(SmsPoller *poller, const Channel *twilio);
const char *sms_poller_trouble(const SmsPoller *poller);
void sms_poller_close(SmsPoller *poller);
