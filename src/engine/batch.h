/* A batch: what the loop hands to the writer's thread, and what comes back. One is out at a time,
 * so neither side needs a lock. */
#pragma once

#include "engine/engine.h"
#include "engine/snapshots.h"
#include "store/audit.h"

typedef struct {
    Event *event;
    Duration retry_after; /* EVENT_DELIVERY */
    EngineDone *done;     /* May be NULL. */
    void *data;

    const Request *request;
    GError *error;
    bool repeated;
    bool is_broken; /* It made the store fail, and is left out when the rest are tried again. */
} Command;

typedef struct {
    Engine *engine;
    const Config *config;
    const Snapshots *snapshots; /* May be NULL. */
    bool adopts_config;
    bool runs_background; /* Timers, sends and tidying. */
    GPtrArray *commands;

    GError *error; /* If set, nothing was committed, and the rest is empty. */
    Instant now;
    int64_t cursor;      /* The last audit entry. */
    GHashTable *changed; /* Request, by id. */
    GArray *notices;     /* Notice */
    GPtrArray *attempts; /* Leased, and not yet started. */
    Instant next_due;    /* When there is background work again. */
} Batch;

/* Takes the event. */
Command *command_new(Event *event, EngineDone *done, void *data);
void command_clear_result(Command *command);

Batch *batch_new(Engine *engine, const Config *config);
void batch_clear_results(Batch *batch);
void batch_free(Batch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Batch, batch_free)

Attempt *attempt_new(const Batch *batch, const Message *message, const Request *request);
void attempt_free(Attempt *attempt);
