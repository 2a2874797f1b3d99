/* Notifications from the engine when requests change. Call these functions on the event loop.
 * Callbacks run on the event loop and borrow their arguments. */
#pragma once

#include "engine/engine.h"
#include "store/queries/listing.h"

typedef struct Waiter Waiter;
typedef struct Feed Feed;

/* Calls `changed` after each commit that changes the request. `changed` may stop its own waiter. */
Waiter *waiter_start(Engine *engine, RequestId id,
                     void (*changed)(const Request *request, void *data), void *data);
void waiter_stop(Waiter *waiter);

/* Receives each event, or NULL if the store cannot be read and the feed cannot continue. Returns
 * false to pause the feed. The handler must not stop the feed. */
typedef bool FeedHandler(const RequestEvent *event, void *data);

/* Delivers every event after the cursor `after` that the caller may see, once and in order. The
 * feed starts paused. A feed that falls behind reads from the store, so a slow consumer uses no
 * extra memory. */
Feed *feed_start(Engine *engine, Caller caller, int64_t after, FeedHandler *handler, void *data);
void feed_resume(Feed *feed);
void feed_stop(Feed *feed);
