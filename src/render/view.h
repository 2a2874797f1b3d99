/* The view of a request: the one JSON form that every interface returns. */
#pragma once

#include "model/request.h"
#include "util/jwt.h"

typedef struct {
    const Config *config;
    const Keyring *keyring; /* NULL for a view that is to have no token. */
    Caller viewer;          /* CALLER_NOBODY for a shared destination. */
    Instant now;
    Duration clock_set_back; /* See store/clock.h. */
} ViewContext;

/* Writes the view, masked for the viewer; the caller has checked that they may see it. Only its own
 * agent gets the token and the checkpoint. If `masked` is not NULL and anything was, it is set to
 * the paths, which the caller frees. */
void view_put(GString *out, const char *key, const Request *request, const ViewContext *from,
              GStrv *masked);

/* The answer to a redeem that succeeded. */
void view_put_receipt(GString *out, const Request *request, bool replayed);

/* Parts of a view, into an open object: `step` and `group`; and those with the route, the times,
 * the reason and the message. */
void view_put_step(GString *out, const Request *request);
void view_put_status(GString *out, const Config *config, const Request *request, Instant now);
