/* Hearing from the engine when requests change. Called on the loop; callbacks come on the loop, and
 * borrow what they get. */
#pragma once

#include "engine/engine.h"
#include "store/queries/listing.h"

typedef struct Waiter Waiter;
typedef struct Feed Feed;

/* Calls `changed` after each commit that changes the request. It may stop its own waiter. */
Waiter *waiter_start(Engine *engine, RequestId id,
                     void (*changed)(const Request *request, void *data), void *data);
void waiter_stop(Waiter *waiter);

/* Gets each event, or NULL if the store cannot be read and the feed is of no more use. Returns
 * false to pause the feed. It must not stop the feed. */
typedef bool FeedHandler(const RequestEvent *notice, void *data);

/* Every event after the cursor that the caller may see, once and in order. It starts paused.
 * A feed that is behind reads from the store, so a slow reader costs no memory. */
Feed *feed_start(Engine *engine, Caller caller, int64_t after, FeedHandler *handler, void *data);
void feed_resume(Feed *feed);
void feed_stop(Feed *feed);
