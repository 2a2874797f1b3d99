/* Evaluates the stored requests under another policy. Each request sees history as it was when the
 * request was made. That history is what really happened, not what the other policy would have led
 * to. */
#pragma once

#include "audit/query.h"

/* What a policy does with a request. */
typedef enum { REPLAYED_ALLOWED, REPLAYED_ASKED, REPLAYED_DENIED } ReplayedOutcome;
extern const char *const replayed_outcome_names[];

typedef struct {
    Route route;
    ReplayedOutcome outcome;
    int approvals; /* This field and the next are set only for REPLAYED_ASKED. */
    bool approves_on_expiry;
} ReplayedRouting;

ReplayedRouting replayed_routing(const PolicyResult *policy_result, const Submission *submission);

/* Requests of one type whose routing would change in the same way. */
typedef struct {
    const char *type;
    ReplayedRouting was;
    ReplayedRouting would_be;
    const char *rule; /* The matching rule of the new policy, or NULL. */
    int64_t count;
    RequestId example;
} Change;

typedef struct {
    /* Called during the replay for each request that the new policy would or could approve,
     * although a person refused or changed it or it led to an incident. `policy_result` comes from
     * the new policy. May be NULL. */
    void (*warn)(const Request *request, const PolicyResult *policy_result, void *data);
    void *data;
    Progress *progress; /* May be NULL. */

    int64_t replayed;
    int64_t erased; /* Requests that could not be replayed because they were erased. */
    int64_t warnings;
    int64_t changed;
    int64_t reviews; /* The number of reviews that really took place. */
    int64_t reviews_saved;
    int64_t reviews_added;
    GPtrArray *changes; /* Up to 1,000 of Change, most common first, in the query's arena. */
} Replay;

/* Parses the query and runs the replay, inside the caller's read transaction. */
bool replay_run(Replay *replay, Query *query, const Config *policy, Db *db, GError **error);
