/* What the record makes of a request: how it ended, and what happened on the way. Each is worked
 * out from the request alone, so the store can keep it in a column. */
#pragma once

#include "model/request.h"

/* Its status, with who brought that about. The public name is `outcome`. */
typedef enum {
    OUTCOME_PENDING,
    OUTCOME_APPROVED_BY_POLICY,
    OUTCOME_APPROVED_ON_EXPIRY,
    OUTCOME_APPROVED_BY_PERSON,
    OUTCOME_MODIFIED,
    OUTCOME_ACCEPTED,
    OUTCOME_REVISED,
    OUTCOME_ANSWERED,
    OUTCOME_TAKEN_OVER,
    OUTCOME_RESUMED,
    OUTCOME_REJECTED_BY_PERSON,
    OUTCOME_REJECTED_BY_POLICY,
    OUTCOME_TURNED_AWAY, /* Nobody to ask, a paused session, or a rejection repeated. */
    OUTCOME_EXPIRED,
    OUTCOME_CANCELLED,
    OUTCOME_COUNT,
} Outcome;
extern const char *const outcome_names[];

#define OUTCOMES_BY_PERSON (ONLY(OUTCOME_REJECTED_BY_PERSON + 1) - ONLY(OUTCOME_APPROVED_BY_PERSON))

Outcome request_outcome(const Request *request);

/* The endings that a word stands for: an ending's name, or a status. Empty if it is neither. */
EnumSet outcomes_named(const char *word);

/* A yes that comes sooner than this after someone was asked was hardly read. */
#define MIN_READING_TIME (5 * SECOND)

/* These are stored by number: add at the end. */
typedef enum {
    TRAIT_ASKED,     /* It was put to people. */
    TRAIT_ESCALATED, /* And not only to the ladder's first step. */
    TRAIT_JUDGED,    /* A person gave a verdict on its action. */
    TRAIT_TOO_QUICK,
    TRAIT_NOT_NEEDED,
    TRAIT_REDEEMED,
    TRAIT_EXECUTED,
    TRAIT_FAILED,
    TRAIT_INCIDENT,
    TRAIT_APPROVED_BY_PERSON, /* Even if it was cancelled afterwards. */
    TRAIT_COUNT,
} Trait;

EnumSet request_traits(const Request *request);

/* Why work was handed to a person, folded and short; NULL unless it was. Caller frees. */
char *request_handoff_reason(const Request *request);

/* A confidence in billionths; -1 for NULL. */
#define FULL_CONFIDENCE 1000000000
int64_t confidence_scaled(const Json *number);
