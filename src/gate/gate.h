/* What `run`, `hook` and `mcp` share: ask, wait, redeem. Only a redemption opens the gate; every
 * error, and every answer that is not understood, leaves it shut. It blocks, on any thread. */
#pragma once

#include "okayd.h"
#include "util/instant.h"
#include "util/json.h"
#include "util/text.h"

typedef struct {
    okayd_client *client;
    const Json *request;
    const char *editable;   /* The one member of the action that a person's edit may change. */
    const char *request_id; /* Or NULL. See gate_request_id(). */
    const char *resumes;    /* The id of a request that an earlier pass left pending; or NULL. */
    Duration timeout;       /* How long a person has. 0 is no limit. */
    bool leaves_pending;    /* When that is over, the request is left for a later pass. */
    bool (*caller_has_left)(void *data);
    void *data;
} Gate;

/* Its texts are in the arena. */
typedef struct {
    const Json *action; /* What to run. NULL if the gate is shut. */
    const char *id;     /* NULL if no request is known to exist. */
    const char *message;
    bool is_pending;
    bool is_edited;
    bool by_person;
} GateResult;

/* Waits out a hand-off of the session, and then asks again. */
GateResult gate_pass(const Gate *gate, Arena *arena);

/* Reads a --timeout option, which may be NULL. False after saying why. */
bool gate_read_timeout(const char *text, Duration *timeout);

/* The request_id of the try after `hand_offs` hand-offs. */
const char *gate_request_id(Arena *arena, const char *request_id, int hand_offs);

/* These two give the service a few seconds, beyond `timeout` or a signal. `result` may be NULL. */
void gate_cancel(okayd_client *client, const char *id, const char *why);
void gate_report(okayd_client *client, const char *id, bool has_succeeded, const char *result,
                 Duration timeout);

/* Catches the signals that ask a program to end, unless they are being ignored. */
void gate_catch_signals(void);
bool gate_was_signalled(void *unused);

/* From now on they are passed to `process`, as is one that has come already. */
void gate_pass_signals_to(GPid process);

/* This program's environment without any variable that holds one of `keys`. Caller frees. */
GStrv gate_environment(Names keys);
