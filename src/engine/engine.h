/* The engine: the only writer. It runs commands through the core, commits all that are waiting as
 * one batch, and only then replies, wakes waiters and sends.
 *
 * Everything here is called on the loop, and every callback comes on the loop, later. What a
 * callback is handed is borrowed. */
#pragma once

#include "engine/counters.h"
#include "engine/job.h"
#include "engine/outbox/attempt.h"
#include "model/event.h"
#include "render/view.h"

#include <uv.h>

typedef struct Engine Engine;

typedef struct {
    const Request *request; /* As it stood afterwards. NULL if there is an error. */
    const GError *error;
    bool repeated; /* The same had been done before, and nothing changed. */
    Instant at;
} CommandOutcome;

typedef void EngineDone(const CommandOutcome *outcome, void *data);

/* Opens the configuration's store, and puts the configuration on record and in force. Among several
 * nodes, it refuses one that a newer one has replaced, unless it `may_revert`. */
Engine *engine_open(uv_loop_t *loop, const Config *config, bool may_revert, Sender *sender,
                    void *sender_data, GError **error);

/* Takes the event. When `done` is called, what it reports is on disk. */
void engine_run(Engine *engine, Event *event, EngineDone *done, void *data);

/* See job.h. */
void engine_run_job(Engine *engine, JobFunction *job, EngineDone *done, void *data);

/* Puts `config` on record and then in force; if that fails, the old one stays. `done` gets no
 * request. One at a time. */
void engine_reload(Engine *engine, const Config *config, EngineDone *done, void *data);

/* Borrowed until the loop next runs. */
const Config *engine_config(const Engine *engine);
const Keyring *engine_keyring(const Engine *engine);
ViewContext engine_view_context(const Engine *engine, Caller viewer, Instant now);
/* A reading of the clock as steady time. See store/clock.h. */
Instant engine_steady_time(const Engine *engine, Instant now);

/* Fails unless the last batch was committed, and this node's configuration is the one in force. */
bool engine_is_ready(const Engine *engine, GError **error);
const Counters *engine_counters(const Engine *engine);

/* To stop: engine_begin_shutdown() starts no more timers or sends; run the loop until
 * engine_is_idle(); then engine_close(), and run the loop again. Every waiter and feed must have
 * been stopped. */
void engine_begin_shutdown(Engine *engine);
bool engine_is_idle(const Engine *engine);
void engine_close(Engine *engine);
