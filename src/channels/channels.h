/* Reaching people: one attempt at each send, and their replies turned into commands.
 * Everything here is called on the loop. */
#pragma once

#include "engine/engine.h"
#include "render/template.h"

typedef struct Channels Channels;

/* Takes `templates`. */
Channels *channels_new(uv_loop_t *loop, const Templates *templates);

/* A Sender, whose data is the Channels. */
void channels_send(SendAttempt *attempt, void *channels);

/* What would be sent, in the attempt's arena: for `okayd preview`. `html` picks that part of an
 * email. */
const char *channels_compose(const Templates *templates, SendAttempt *attempt, bool html);

/* Starts taking replies, as the engine's configuration says. Call it again after a reload. */
void channels_listen(Channels *channels, Engine *engine);
void channels_set_templates(Channels *channels, const Templates *templates);
const Templates *channels_templates(const Channels *channels);

/* Why replies on a channel are not getting through; NULL if they are, as far as is known. */
const char *channels_trouble(const Channels *channels, ChannelType type);

/* Answers a service's call: with a problem if `error` is set, else with `body`, perhaps empty. */
typedef void Acknowledge(const GError *error, const char *body, void *data);

/* A signed form that Slack or Twilio posted. The texts are borrowed, and may be NULL. */
typedef struct {
    const char *path;
    const char *signature;
    const char *timestamp; /* Slack's. */
    const GString *body;
} Callback;

/* Each calls `acknowledge` once, now or after the commit. */
typedef void Receiver(Channels *channels, const Callback *callback, Acknowledge *acknowledge,
                      void *data);
Receiver slack_receive;
Receiver twilio_receive;

#define TWILIO_REPLY_PATH "/twilio/sms"
#define TWILIO_STATUS_PATH "/twilio/status"

/* To stop: channels_begin_shutdown() stops listening; run the loop until channels_is_idle(),
 * calling channels_abort() when sends have had long enough; channels_close(); run the loop dry;
 * channels_free(). */
void channels_begin_shutdown(Channels *channels);
void channels_abort(Channels *channels);
bool channels_is_idle(const Channels *channels);
void channels_close(Channels *channels);
void channels_free(Channels *channels);
