/* Judges the recorded requests under another policy, each with history as it stood when it was
 * made. That history is what really happened, not what the other policy would have led to. */
#pragma once

#include "audit/query.h"

/* What a policy does with a request. */
typedef enum { REPLAYED_ALLOWED, REPLAYED_ASKED, REPLAYED_DENIED } ReplayedOutcome;
extern const char *const replayed_outcome_names[];

typedef struct {
    Route route;
    ReplayedOutcome outcome;
    int approvals;           /* These two are set only if it is asked. */
    bool approves_on_expiry; /* Into an approval, on expiry. */
} ReplayedRouting;

ReplayedRouting replayed_routing(const PolicyResult *policy_result, const Submission *submission);

/* Requests of one type whose treatment would change in the same way. */
typedef struct {
    const char *type;
    ReplayedRouting was;
    ReplayedRouting would_be;
    const char *rule; /* The new policy's, or NULL. */
    int64_t count;
    RequestId example;
} Change;

typedef struct {
    /* Called first, for each that would or could be approved although a person refused or changed
     * it, or it led to an incident. `policy_result` are the new policy's. May be NULL. */
    void (*warn)(const Request *request, const PolicyResult *policy_result, void *data);
    void *data;
    Progress *progress; /* May be NULL. */

    int64_t replayed;
    int64_t erased; /* These could not be. */
    int64_t warnings;
    int64_t changed;
    int64_t reviews; /* As there were, */
    int64_t reviews_saved;
    int64_t reviews_added;
    GPtrArray
        *changes; /* Change, the commonest first, in the query's arena. At most 1,000 kinds. */
} Replay;

/* Reads the query, and runs inside a reading transaction. */
bool replay_run(Replay *replay, Query *query, const Config *policy, Db *db, GError **error);
