/* Outgoing requests through libcurl, on the loop. None blocks it, and connections are reused. */
#pragma once

#include "base/instant.h"

#include <uv.h>

typedef struct Transfers Transfers;

typedef struct {
    const char *failure; /* Why there was no answer, without the URL; else NULL. */
    long status;
    Duration retry_after; /* 0 if none was given. */
} Answer;

typedef void Answered(const Answer *answer, void *data);

typedef struct {
    const char *url;
    const char *const *headers; /* "Name: value", up to a NULL. */
    GString *body;              /* Taken. */
    Duration timeout;
} Post;

Transfers *transfers_new(uv_loop_t *loop);

/* `done` is called once, later. Redirects are not followed, and the answer's body is thrown away.
 */
void transfers_post(Transfers *transfers, const Post *post, Answered *done, void *data);

/* Ends every transfer now, as a failure. */
void transfers_abort(Transfers *transfers);

/* None may be in flight. The loop must run again to finish freeing. */
void transfers_close(Transfers *transfers);
