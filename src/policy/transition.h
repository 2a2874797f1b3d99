/* One transition of one request: what went in, and what is to be saved and sent.
 * state_machine.h makes steps; the functions here are how the rest of the core writes to one. */
#pragma once

#include "model/catalogue.h"
#include "model/event.h"
#include "policy/access.h"
#include "policy/facts.h"
#include "util/problem.h"

typedef enum {
    ENTRY_SUBMITTED,
    ENTRY_QUEUED,
    ENTRY_NOTIFIED,
    ENTRY_ESCALATED,
    ENTRY_REMINDED,
    ENTRY_EXTENDED,
    ENTRY_DELIVERED,
    ENTRY_DELIVERY_FAILED,
    ENTRY_DELIVERY_DROPPED,
    ENTRY_VOTE,
    ENTRY_EDITED,
    ENTRY_REFUSED,
    ENTRY_CLOSED,
    ENTRY_REDEEMED,
    ENTRY_EXECUTED,
    ENTRY_INCIDENT,
    ENTRY_CONFIGURATION,
    ENTRY_REPLY,
    ENTRY_OPENED,
    ENTRY_SIGN_IN,
    ENTRY_ERASED,
    ENTRY_KEYS,
    ENTRY_RESTORED,
    ENTRY_REROUTED,
    ENTRY_VOTES_VOIDED,
} AuditEntryType;
extern const char *const entry_type_names[];

/* For the audit chain. */
typedef struct {
    AuditEntryType type;
    const char *event; /* What subscribers are told, or NULL. A constant. */
    Caller actor;
    GString *payload; /* A JSON object. */
    bool is_secret;   /* The payload holds a masked value, and is stored sealed. */
} AuditEntry;

typedef struct {
    /* Borrowed. */
    const Config *config;
    const Facts *facts;
    const Event *event;
    const Request *before; /* NULL for a new request. */
    Instant now;

    Arena *arena;
    const Request *request; /* Is `before` if nothing about it changed. */
    GArray *entries;        /* AuditEntry */
    GArray *messages;       /* Message */
    Session *session;       /* NULL if it did not change. */
    const Event *follow_up; /* To be run next, in the same transaction. */
    GError *refusal;        /* For the caller. The rest is saved all the same. */
    bool repeated;          /* The event had been applied before. */
} Transition;

Transition *transition_new(const Config *config, const Facts *facts, const Request *before,
                           const Event *event, Instant now);
void transition_free(Transition *transition);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Transition, transition_free)

/* The request, to be changed: the first call makes a copy. */
Request *transition_edit(Transition *transition);

/* Goes on with `request`, which the step takes. */
void transition_replace(Transition *transition, Request *request);

/* Adds an entry. Returns its payload, an open JSON object to write members into. */
GString *transition_record(Transition *transition, AuditEntryType type, const char *event);

/* Refuses the event, and puts the attempt on record. Returns false. */
bool transition_refuse(Transition *transition, Problem problem, TextId id, Names arguments);

/* Refuses it because the request is closed, saying how it ended. */
bool transition_refuse_closed(Transition *transition);

/* Gives the request its final status. */
void transition_close(Transition *transition, Status status, Reason reason);

/* The person who caused the event; NULL if it was not one, or they have been removed. */
const Person *transition_person(const Transition *transition);
Decider transition_decider(const Transition *transition);

/* See request_steady_now(). */
Instant transition_steady_now(const Transition *transition);
