/* The logic that `run`, `hook` and `mcp` share: submit a request, wait for the decision, and redeem
 * the permission. The action may run only after a successful redemption; any error or unrecognised
 * response refuses it. These functions block, and may be called on any thread. */
#pragma once

#include "okayd.h"
#include "util/instant.h"
#include "util/json.h"
#include "util/text.h"

typedef struct {
    okayd_client *client;
    const Json *request;
    const char *editable;   /* The one member of the action that a person's edit may change. */
    const char *request_id; /* May be NULL. See gate_request_id(). */
    /* The id of a request that an earlier gate_pass() left pending, or NULL. */
    const char *resume_id;
    Duration timeout; /* How long to wait for a decision. 0 means no limit. */
    /* On timeout, leave the request pending for a later gate_pass() instead of cancelling it. */
    bool keep_pending;
    bool (*is_caller_gone)(void *data);
    void *data;
} Gate;

/* The result of gate_pass(). Its strings are allocated in the arena. */
typedef struct {
    const Json *action; /* The action to run, or NULL if it must not run. */
    const char *id;     /* NULL if no request is known to exist. */
    const char *message;
    bool is_pending;
    bool is_edited;
    bool by_person;
} GateResult;

/* Submits the request, waits for the decision and redeems the permission. If a loop guard has
 * paused the session, waits for the hand-off to be resumed and then submits the request again. */
GateResult gate_pass(const Gate *given, Arena *arena);

/* Parses the value of --timeout, leaving `timeout` unchanged if `text` is NULL. Prints an error and
 * returns false if the value is invalid. */
bool gate_read_timeout(const char *text, Duration *timeout);

/* Returns the request_id to submit with after `hand_offs` hand-offs. Each attempt needs its own,
 * because a repeated request_id would return the earlier rejection. */
const char *gate_request_id(Arena *arena, const char *request_id, int hand_offs);

/* gate_cancel() waits a few seconds for the service. gate_report() waits until `timeout` has passed
 * or a signal has arrived, and then a few seconds more. `result` may be NULL. */
void gate_cancel(okayd_client *client, const char *id, const char *why);
void gate_report(okayd_client *client, const char *id, bool has_succeeded, const char *result,
                 Duration timeout);

/* Catches the signals that ask a program to end, unless they are being ignored. */
void gate_catch_signals(void);
bool gate_was_signalled(void *unused);

/* Forwards caught signals to `process` from now on, including a signal that has already been
 * caught. A `process` of 0 stops the forwarding. */
void gate_pass_signals_to(GPid process);

/* Returns this program's environment without OKAYD_CONFIG and without any variable that contains
 * one of `keys`. Caller frees. */
GStrv gate_environment(Names keys);
