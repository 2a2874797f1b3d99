/* The engine: the only writer. It runs commands through the core, commits all that are waiting as
 * one batch, and only then replies, wakes waiters and sends.
 *
 * Everything here is called on the loop, and every callback comes on the loop, later. What a
 * callback is handed is borrowed. */
#pragma once

#include "core/event.h"
#include "core/view.h"

#include <uv.h>

typedef struct Engine Engine;

typedef struct {
    const Request *request; /* As it stood afterwards. NULL if there is an error. */
    const GError *error;
    bool repeated; /* The same had been done before, and nothing changed. */
    Instant at;
} Outcome;

typedef void EngineDone(const Outcome *outcome, void *data);

/* One try at sending one message. The engine owns retries. */
typedef struct {
    Engine *engine;
    Message message;
    const Request *request;
    const Config *config;
    const Channel *channel;
    GStrv masked; /* For the sender to set: the paths that it did not show. */
} Attempt;

/* Must call attempt_finish() once, within the lease of ATTEMPT_LEASE. */
typedef void Sender(Attempt *attempt, void *data);
#define ATTEMPT_LEASE (30 * SECOND)

/* Frees the attempt. `detail` says why it failed, and goes on record. `retry_after` is how long the
 * destination asked to be left alone, or 0. */
void attempt_finish(Attempt *attempt, Delivery delivery, const char *detail, Duration retry_after);

/* Opens the store in the configuration's data_dir, and puts the configuration on record. */
Engine *engine_open(uv_loop_t *loop, const Config *config, Sender *sender, void *sender_data,
                    GError **error);

/* Takes the event. When `done` is called, what it reports is on disk. */
void engine_run(Engine *engine, Event *event, EngineDone *done, void *data);

/* Puts `config` on record and then in force; if that fails, the old one stays. `done` gets no
 * request. Replaces a reload that has not started, whose `done` is then not called. */
void engine_reload(Engine *engine, const Config *config, EngineDone *done, void *data);

/* Borrowed until the loop next runs. */
const Config *engine_config(const Engine *engine);
const Keyring *engine_keyring(const Engine *engine);
Viewpoint engine_viewpoint(const Engine *engine, Caller viewer, Instant now);

/* Whether the last batch was committed. */
bool engine_is_ready(const Engine *engine);

/* To stop: engine_wind_down() starts no more timers or sends; run the loop until engine_is_idle();
 * then engine_close(), and run the loop again. Every waiter and feed must have been stopped. */
void engine_wind_down(Engine *engine);
bool engine_is_idle(const Engine *engine);
void engine_close(Engine *engine);
