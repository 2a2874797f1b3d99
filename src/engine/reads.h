/* Reads from the store on separate threads and connections, so that a listing never blocks the
 * writer or the event loop. Call these functions on the event loop. Callbacks run on the event loop
 * and borrow their arguments. */
#pragma once

#include "engine/engine.h"
#include "store/queries/listing.h"

typedef struct {
    const GError *error;
    GArray *events;  /* RequestEvent */
    PageCursor next; /* Set by engine_list(). */
    int64_t cursor;  /* Set by engine_read_events(). */
} ReadPage;

typedef void ReadPageDone(const ReadPage *page, void *data);

/* Reads one request. Fails with PROBLEM_NOT_FOUND if the caller may not see it. */
void engine_read(Engine *engine, Caller caller, RequestId id, EngineDone *done, void *data);

/* Like engine_read(), for a request that has a waiter. If this node has the request cached as
 * pending, `done` is called with it before this function returns. */
void engine_read_for_waiter(Engine *engine, Caller caller, RequestId id, EngineDone *done,
                            void *data);

/* Copies the filter. */
void engine_list(Engine *engine, Caller caller, const ListFilter *filter, ReadPageDone *done,
                 void *data);

/* Reads a page of the events after the cursor `after`, up to engine_cursor(). */
void engine_read_events(Engine *engine, Caller caller, int64_t after, ReadPageDone *done,
                        void *data);

/* Runs `function` on a reader thread, in one transaction. The outcome passed to `done` holds only
 * the store's error, if there was one. */
typedef void ReadFunction(Db *db, void *data);
void engine_read_async(Engine *engine, ReadFunction *function, EngineDone *done, void *data);

/* Like engine_read_async(), for a read that may take a second. Slow reads have their own threads,
 * so they do not delay other reads. */
void engine_read_slow(Engine *engine, ReadFunction *function, EngineDone *done, void *data);

/* The cursor of the last entry that was committed. */
int64_t engine_cursor(const Engine *engine);
