/* The inside of an Engine, shared by engine.c, reads.c and subscriptions.c. It all belongs to the
 * loop. */
#pragma once

#include "engine/fair_queue.h"
#include "engine/pg_listener.h"
#include "engine/writer.h"
#include "net/thread_pool.h"
#include "store_admin/open.h"

struct Engine {
    const Config *config;
    Store *store;
    PgListener *pg_listener; /* NULL unless the store is shared. */
    Counters counts;
    RequestCache cache;
    int64_t cursor;
    Instant up_since;
    Instant last_reading; /* The time of the last batch, and its `clock_set_back`. */
    Duration clock_set_back;
    uint64_t last_iteration_at; /* Of the loop, by its monotonic clock. */
    bool is_ready;
    bool is_outdated;
    bool is_shutting_down;

    Writer *writer;
    ThreadPool *writing;
    Instant writing_since; /* By the monotonic clock. */
    FairQueue commands;    /* Waiting for the next batch. */
    bool wants_batch;      /* Someone is waiting for it, or the timer has fired. */
    uv_prepare_t flush;    /* Starts a batch once the loop has read all that there is to read. */
    uv_timer_t timer;
    Instant next_due;
    int open_handles;

    const Config *next_config;
    EngineDone *reloaded;
    void *reloaded_data;

    Sender *sender;
    void *sender_data;
    int attempts; /* In flight. */

    ThreadPool *reading;
    ThreadPool *slow_readers; /* For reads that take long. */
    GAsyncQueue *connections; /* The readers' idle ones. */

    GHashTable *waiters; /* A GQueue of them, by request id. */
    GQueue feeds;
    bool missed_external_changes; /* Some waiter could not be told what another node did. */
};

void reads_open(Engine *engine, uv_loop_t *loop);
void reads_close(Engine *engine);

/* Reads a request for the engine itself, whoever may see it. */
void reads_fetch(Engine *engine, RequestId id, EngineDone *done, void *data);

/* Tells waiters and feeds of a batch that was committed, and of what others did before it. */
void subscriptions_notify(Engine *engine, const Batch *batch);
