/* Runs the channel providers: passes each send to the right one, and routes their replies.
 * Every function is called on the event loop. */
#pragma once

#include "engine/engine.h"
#include "net/http_request.h"
#include "render/template.h"

typedef struct Channels Channels;

/* Both take ownership of `templates`. */
Channels *channels_new(uv_loop_t *loop, const Templates *templates);
void channels_set_templates(Channels *channels, const Templates *templates);
const Templates *channels_templates(const Channels *channels);

void channels_send(Channels *channels, SendAttempt *attempt);

/* Starts receiving replies under the engine's configuration. Call it again after a reload. */
void channels_listen(Channels *channels, Engine *engine);

/* Whether some provider's service posts to this path. */
bool channels_have_path(const char *path);
/* Passes a POST on such a path to its provider, which responds. */
void channels_receive(Channels *channels, const char *path, HttpRequest *request);

/* Why replies on a channel are not arriving, or NULL if there is no known problem. */
const char *channels_receive_error(const Channels *channels, const Channel *channel);

/* For `okayd doctor`. Both run the loop until they finish, and append each Finding to `findings`.
 * The first sends no message. The second sends the attempt, and frees it. */
void channels_diagnose(Channels *channels, Arena *arena, const Config *config, GArray *findings);
void channels_send_test(Channels *channels, Arena *arena, SendAttempt *attempt, GArray *findings);

/* To stop, call channels_begin_shutdown(), and run the loop until channels_is_idle(). Call
 * channels_abort() if sends take too long. Then call channels_close(), run the loop until it has
 * no handles left, and call channels_free(). */
void channels_begin_shutdown(Channels *channels);
void channels_abort(Channels *channels);
bool channels_is_idle(const Channels *channels);
void channels_close(Channels *channels);
void channels_free(Channels *channels);
