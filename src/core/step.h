/* One transition of one request: what went in, and what is to be saved and sent.
 * approval.h makes steps; the functions here are how the rest of the core writes to one. */
#pragma once

#include "base/problem.h"
#include "core/event.h"
#include "core/facts.h"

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
} EntryType;
extern const char *const entry_type_names[];

/* For the audit chain. */
typedef struct {
    EntryType type;
    const char *event; /* What subscribers are told, or NULL. A constant. */
    Caller actor;
    GString *payload; /* A JSON object. */
    bool is_secret;   /* The payload holds a masked value, and is stored sealed. */
} Entry;

typedef struct {
    /* Borrowed. */
    const Config *config;
    const Facts *facts;
    const Event *event;
    const Request *before; /* NULL for a new request. */
    Instant now;

    Arena *arena;
    const Request *request; /* Is `before` if nothing about it changed. */
    GArray *entries;        /* Entry */
    GArray *messages;       /* Message */
    Session *session;       /* NULL if it did not change. */
    const Event *follow_up; /* To be run next, in the same transaction. */
    GError *refusal;        /* For the caller. The rest is saved all the same. */
    bool repeated;          /* The event had been applied before. */
} Step;

Step *step_new(const Config *config, const Facts *facts, const Request *before, const Event *event,
               Instant now);
void step_free(Step *step);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Step, step_free)

/* The request, to be changed: the first call makes a copy. */
Request *step_edit(Step *step);

/* Goes on with `request`, which the step takes. */
void step_replace(Step *step, Request *request);

/* Adds an entry. Returns its payload, an open JSON object to write members into. */
GString *step_record(Step *step, EntryType type, const char *event);

/* Refuses the event, and puts the attempt on record. Returns false. */
bool step_refuse(Step *step, Problem problem, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Refuses it because the request is closed, saying how it ended. */
bool step_refuse_closed(Step *step);

/* Gives the request its final status. */
void step_close(Step *step, Status status, Reason reason);

/* The person who caused the event; NULL if it was not one, or they have been removed. */
const Person *step_person(const Step *step);

/* See request_steady_now(). */
Instant step_steady_now(const Step *step);
