/* Outgoing requests through libcurl, on the loop. None blocks it, and connections are reused. */
#pragma once

#include "base/instant.h"

#include <uv.h>

typedef struct Transfers Transfers;

typedef struct {
    const char *failure; /* Why there was no answer, without the URL; else NULL. */
    long status;
    Duration retry_after; /* 0 if none was given. */
    const char *body;     /* NULL unless it was asked for. */
    void *transfer;
} Answer;

/* The answer is borrowed. */
typedef void Answered(const Answer *answer, void *data);

/* NULL if it has none. */
const char *answer_header(const Answer *answer, const char *name);

#define CONTENT_IS_JSON "Content-Type: application/json"

typedef struct {
    const char *url;
    const char *const *headers; /* "Name: value", up to a NULL. */
    const char *body;           /* NULL for a GET. It must last until `done` is called. */
    const char *username;       /* For Basic authentication; or NULL. */
    const char *password;
    bool keeps_body;
} Fetch;

Transfers *transfers_new(uv_loop_t *loop);

/* `done` is called once, within 15 s. Redirects are not followed. */
void transfers_start(Transfers *transfers, const Fetch *fetch, Answered *done, void *data);
bool transfers_is_idle(const Transfers *transfers);

/* Ends every transfer now, as a failure. */
void transfers_abort(Transfers *transfers);

/* None may be in flight. The loop must run again to finish freeing. */
void transfers_close(Transfers *transfers);
