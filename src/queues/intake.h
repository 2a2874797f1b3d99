/* Agents' Redis streams: requests in, results out. Everything here is called on the loop.
 *
 * An entry is acknowledged only once its request is on disk, or its error is in the results.
 * Whatever fails before that leaves it with the consumer group, from where it is read again. */
#pragma once

#include "engine/engine.h"

typedef struct Queues Queues;

Queues *queues_new(uv_loop_t *loop);

/* Starts reading, as the engine's configuration says. Call it again after a reload. */
void queues_listen(Queues *queues, Engine *engine);

/* A Sender, for attempts whose channel has FORMAT_STREAM. */
void queues_send(SendAttempt *attempt, void *queues);

/* To stop: queues_begin_shutdown(); run the loop until queues_is_idle(); queues_close(); run it
 * dry. */
void queues_begin_shutdown(Queues *queues);
bool queues_is_idle(const Queues *queues);
void queues_close(Queues *queues);
