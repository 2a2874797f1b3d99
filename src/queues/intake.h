/* Takes requests from agents' queues, and publishes their results, for any queue provider. Every
 * function is called on the event loop.
 *
 * A message is acknowledged only after its request is committed, or its error is published. If
 * anything fails before that, the message stays in the queue and is read again. */
#pragma once

#include "engine/engine.h"

typedef struct Queues Queues;

Queues *queues_new(uv_loop_t *loop);

/* Starts reading under the engine's configuration. Call it again after a reload. */
void queues_listen(Queues *queues, Engine *engine);

/* Publishes a result. The attempt's channel must be a queue. */
void queues_send(Queues *queues, SendAttempt *attempt);

/* To stop, call queues_begin_shutdown(), and run the loop until queues_is_idle(). Then call
 * queues_close(), and run the loop again. */
void queues_begin_shutdown(Queues *queues);
bool queues_is_idle(const Queues *queues);
void queues_close(Queues *queues);
