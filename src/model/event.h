/* Everything that can happen to a request. Every way in becomes one of these.
 *
 * The parsers check only the form of what was sent; the step decides whether it is allowed. Each
 * keeps `arena` alive, which must be the one that holds `body`. */
#pragma once

#include "model/message.h"
#include "util/jwt.h"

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
    EVENT_OPEN, /* A person loaded its page. */
    EVENT_ERASE,
    EVENT_REVIEW, /* The configuration has changed since this pending request was last looked at. */
} EventKind;

/* How a caller was recognised. The writer checks it again, inside the transaction. */
typedef struct {
    enum {
        CREDENTIAL_NONE,
        CREDENTIAL_KEY,    /* `digest` is the key's. */
        CREDENTIAL_COOKIE, /* `digest` is the cookie's. */
        /* A link, a ticket, a proxy's header, a signature or a queue was checked against the
         * configuration with this fingerprint and generation. It holds only while that is in force.
         */
        CREDENTIAL_CONFIG,
    } type;
    Digest digest;
    int64_t generation;
} Credential;

Credential credential_from_config(const Config *config);

typedef struct {
    Arena *arena;
    EventKind kind;
    Caller caller;
    Credential credential; /* Needed for any caller but CALLER_NOBODY. */
    RequestId id;          /* For a new request, the id that it is to have. */
    uint32_t draw;         /* Uniformly random, for sampling. */
    Instant up_since;      /* EVENT_TICK: since when people have been able to reach the service. */
    DecisionVia via;
    bool is_fresh;         /* EVENT_SUBMIT: the store is known to have no repeat or twin of it. */
    bool is_for_retention; /* EVENT_ERASE: it is old, and nobody asked for it. */
    size_t size;           /* The memory that what was sent takes, once read. */

    const Submission *submission; /* EVENT_SUBMIT */
    Duration queued_for; /* How long it waited in a queue, which counts towards its `expires_in`. */
    const char
        *reply_to; /* A destination that hears of a new request, and of how it ends; or NULL. */
    const Request
        *paused; /* EVENT_HAND_OFF: the request that passed the limit, as `comment` says. */
    Limit limit;

    Decision decision; /* EVENT_DECIDE */
    int version;       /* The one that the person saw, or that the token names, or that was sent. */
    const char *comment;
    const char *answer;
    const Json *changes;
    int choice;      /* From 1: the answer, unless `answer` is itself one of the choices. */
    bool not_needed; /* The approver says that it did not need a person. */
    bool saw_part;   /* What they were shown was not the whole action. */
    bool is_signed_in;
    bool is_in_batch;
    bool is_probe; /* It only asks whether the decision would be taken, before a form is shown. */

    const char *token_hash;  /* EVENT_REDEEM: what the token is for, */
    const char *action_hash; /* and what is about to run. */
    const char *execution_id;

    Execution execution; /* EVENT_EXECUTION */
    const Json *report;

    Message message; /* EVENT_DELIVERY */
    DeliveryResult delivery_result;
} Event;

Event *event_new(EventKind kind, Caller caller, RequestId id);
void event_free(Event *event);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Event, event_free)

/* `body` is a request, with a NUL after it. `default_request_id` may be NULL. */
Event *event_parse_submit(Caller caller, const char *body, size_t length,
                          const char *default_request_id, GError **error);

typedef Event *EventParser(Caller caller, RequestId id, Arena *arena, const Json *body,
                           GError **error);

EventParser
    event_parse_decision;       /* {decision, version, comment?, changes?, answer?, not_needed?} */
EventParser event_parse_cancel; /* {comment?} */
EventParser event_parse_execution; /* {status, result?, side_effects?} */
EventParser event_parse_incident;  /* {comment} */

/* {token, action, execution_id?}. The token must be one that `keyring` signed. */
Event *event_parse_redeem(Caller caller, const Keyring *keyring, Arena *arena, const Json *body,
                          GError **error);
