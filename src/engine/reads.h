/* Reading from the engine, on threads and connections of its own, so that no listing holds up the
 * writer or the loop. Called on the loop; callbacks come on the loop, and borrow what they get. */
#pragma once

#include "engine/engine.h"
#include "store/queries/listing.h"

typedef struct {
    const GError *error;
    GArray *events;  /* RequestEvent */
    PageCursor next; /* engine_list() */
    int64_t cursor;  /* engine_read_events() */
} ReadPage;

typedef void ReadPageDone(const ReadPage *page, void *data);

/* One request; PROBLEM_NOT_FOUND if the caller may not see it. */
void engine_read(Engine *engine, Caller caller, RequestId id, EngineDone *done, void *data);

/* The same, for one that has a waiter. `done` may be called before this returns, with a request
 * that is pending as far as this node has heard. */
void engine_read_for_waiter(Engine *engine, Caller caller, RequestId id, EngineDone *done,
                            void *data);

/* Copies the filter. */
void engine_list(Engine *engine, Caller caller, const ListFilter *filter, ReadPageDone *done,
                 void *data);

/* Some of the events after a cursor, up to engine_cursor(). */
void engine_read_events(Engine *engine, Caller caller, int64_t after, ReadPageDone *done,
                        void *data);

/* Runs `look` on a reader's thread, in one transaction. `done` gets only an error of the store. */
typedef void ReadFunction(Db *db, void *data);
void engine_read_async(Engine *engine, ReadFunction *look, EngineDone *done, void *data);

/* The same, for what may take a second: it holds up no other kind of read. */
void engine_read_slow(Engine *engine, ReadFunction *look, EngineDone *done, void *data);

/* The cursor of the last entry that was committed. */
int64_t engine_cursor(const Engine *engine);
