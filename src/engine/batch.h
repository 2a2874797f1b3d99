/* A batch: what the loop hands to the writer's thread, and what comes back. One is out at a time,
 * so neither side needs a lock. */
#pragma once

#include "engine/engine.h"
#include "engine/request_cache.h"
#include "store/audit_log.h"

typedef struct {
    Event *event; /* One of these three. The command owns the first two. */
    SendAttempt *attempt;
    JobFunction *job;
    EngineDone *done; /* May be NULL. */
    void *data;

    CommandResult result;
    bool is_broken; /* It made the store fail, and is left out when the rest are tried again. */
} Command;

/* What became of pending requests under a new configuration. */
typedef struct {
    int64_t reviewed;
    int64_t rerouted;
    int64_t rejected;
    int64_t sent_again; /* To someone who had no card. */
} ReviewCounts;

typedef struct {
    Engine *engine;
    const Config *config;
    const Keyring *keyring;
    const RequestCache *cache; /* May be NULL. */
    int64_t known_cursor;      /* The last audit entry that the loop knows of. */
    bool activates_config;
    bool may_revert;      /* Even if a newer one has replaced it. */
    bool is_last;         /* The service is stopping, and takes no more commands. */
    bool runs_background; /* Timers, sends and tidying. */
    Instant up_since; /* See Event. The writer resets it if the store fails or the clock is set. */
    GPtrArray *commands;

    GError *error; /* If set, nothing was committed, and the rest is empty. */
    Instant now;
    Instant trusted_now; /* For deleting what is old. These two are from store/clock.h. */
    Duration clock_set_back;
    bool clock_was_set;
    ReviewCounts reviews;
    bool is_outdated;  /* Another node's configuration is in force. */
    bool others_wrote; /* Then the snapshots are stale, */
    GArray
        *external_changes; /* and these ids have had events; NULL if they are too many to list. */
    int64_t first_cursor;  /* The last audit entry before it, */
    int64_t cursor;        /* and after. */
    GHashTable *changed;   /* Request, by id. */
    GArray *events;        /* RequestEvent */
    GPtrArray *attempts;   /* Leased, and not yet started. */
    Instant next_due;      /* When there is background work again. */
} Batch;

Command *command_new(Command command);

Batch *batch_new(Engine *engine, const Config *config);
void batch_clear_results(Batch *batch);
void batch_free(Batch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Batch, batch_free)
