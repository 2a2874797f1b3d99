/* Everything that can happen to a request. Every way in becomes one of these.
 *
 * The parsers check only the form of what was sent; the step decides whether it is allowed. Each
 * keeps `arena` alive, which must be the one that holds `body`. */
#pragma once

#include "base/jwt.h"
#include "core/request.h"

typedef enum {
    EVENT_SUBMIT,
    EVENT_HAND_OFF,
    EVENT_TICK,
    EVENT_DELIVERY,
    EVENT_DECIDE,
    EVENT_CANCEL,
    EVENT_REDEEM,
    EVENT_EXECUTION,
    EVENT_INCIDENT,
} EventKind;

/* Something to say on a channel. Its words are made when it is sent, from the request as it then
 * is. */
typedef struct {
    RequestId request;
    const char *channel;
    int64_t cause; /* The audit entry that it follows from; inside a step, that entry's index. */
    Status status; /* What it announces. */
    int step;      /* The step whose people it is for; -1 for news that need not wait for them. */
    Urgency urgency;
    Instant created_at;
    int attempts;
} Message;

typedef enum { DELIVERY_DONE, DELIVERY_RETRY, DELIVERY_FAILED, DELIVERY_DROPPED } Delivery;

typedef struct {
    Arena *arena;
    EventKind kind;
    Caller caller;
    RequestId id;     /* For a new request, the id that it is to have. */
    uint32_t draw;    /* Uniformly random, for sampling. */
    Instant up_since; /* EVENT_TICK: since when people have been able to reach the service. */
    Way way;

    const Submission *submission; /* EVENT_SUBMIT, EVENT_HAND_OFF */
    const Request *paused;        /* EVENT_HAND_OFF: the request that passed the limit. */
    Limit limit;

    Decision decision; /* EVENT_DECIDE */
    int version;       /* The one that the person saw, or that the token names, or that was sent. */
    const char *comment;
    const char *answer;
    const Json *changes;

    const char *token_hash;  /* EVENT_REDEEM: what the token is for, */
    const char *action_hash; /* and what is about to run. */
    const char *execution_id;

    Execution execution; /* EVENT_EXECUTION */
    const Json *report;

    Message message; /* EVENT_DELIVERY */
    Delivery delivery;
    const char *detail; /* Why it failed. */
    Names masked;       /* The paths that it did not show. */
} Event;

Event *event_new(EventKind kind, Caller caller, RequestId id);
void event_free(Event *event);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Event, event_free)

/* `body` is a request, with a NUL after it. `default_request_id` may be NULL. */
Event *event_parse_submit(Caller caller, const char *body, size_t length,
                          const char *default_request_id, GError **error);

typedef Event *EventParser(Caller caller, RequestId id, Arena *arena, const Json *body,
                           GError **error);

EventParser event_parse_decision;  /* {decision, version, comment?, changes?, answer?} */
EventParser event_parse_cancel;    /* {comment?} */
EventParser event_parse_execution; /* {status, result?, side_effects?} */
EventParser event_parse_incident;  /* {comment} */

/* {token, action, execution_id?}. The token must be one that `keyring` signed. */
Event *event_parse_redeem(Caller caller, const Keyring *keyring, Arena *arena, const Json *body,
                          GError **error);
