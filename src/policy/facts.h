/* What a step needs to know of other requests.
 *
 * The core fills in the questions (facts_wanted), the store the answers, inside the transaction
 * that saves the step. Left unanswered they describe an empty history. */
#pragma once

#include "model/request.h"

enum { TRACK_RECORD_SPAN = 100, TRACK_RECORD_MIN_DECISIONS = 20, MAX_RECENT_ACTIONS = 5 };
#define DUPLICATE_WINDOW DAY
#define SESSION_RETENTION DAY

/* What a watch indexes a request under. */
typedef struct {
    IndexKey loose; /* Equal for values that differ only in letter case, outer spaces or quotes. */
    IndexKey exact;
} RecentKeys;

/* False if the watch does not cover this type, or there is no value at its path. */
bool recent_keys(const RecentIndex *recent_index, const Submission *submission, RecentKeys *keys);

/* Equal for two requests for the same thing. Not set for one without an action. */
IndexKey duplicate_key(const Submission *subject);

/* Stands for an action's `target`, whatever its letter case and outer spaces. Not set for NULL. */
IndexKey target_key(const Json *target);

typedef struct {
    const Condition *condition;
    RecentKeys keys;
    /* Answers. Each count stops at the condition's `count_up_to`. */
    bool unindexed; /* The index does not reach far enough back yet. */
    int loose_count;
    int exact_count;
} RecentFact;

/* One agent's session, since its last fresh allowance. */
typedef struct {
    Instant started_at;
    Instant last_at;
    RequestId counted_after; /* Repeats are counted among later requests. */
    RequestId last_request;
    int steps;
    const Json *usage;    /* The highest totals reported. */
    const Json *baseline; /* What they were when the allowance began. */
    Names recent;         /* The ids of its last few requests, for a hand-off to show. */
    int waiting;          /* Its pending requests. */
    Instant waiting_since;
    Duration waited;
    RequestId handoff; /* Pending, unless the session has `ended`. */
    bool ended;
} Session;

typedef struct {
    Arena *arena;

    /* Questions. Histories end at `as_of`, and leave out the request `self`. */
    const Submission *subject; /* NULL if nothing is to be judged. */
    const ActionPolicy *action;
    RequestId self;
    Instant as_of;
    bool is_replay; /* Then incidents that were reported after `as_of` are not known yet. */
    bool wants_track_record;
    bool wants_pending_count;
    IndexKey duplicate_key; /* Each key that is set asks its question. */
    IndexKey asked_key;
    Duration cooldown;
    IndexKey session_key;
    bool wants_last_requests;
    int repeats_up_to;
    RecentFact *recent;
    int recent_count;

    /* Answers. */
    int decided; /* Of the last TRACK_RECORD_SPAN that a person decided, and the clean among them.
                  */
    int clean;
    int64_t pending_count;
    Duration clock_set_back; /* See store/clock.h. */
    Instant void_until;      /* Permissions up to then are void, since the store was rolled back. */
    bool has_no_duplicates;  /* Known beforehand, so the store need not look. */
    RequestId duplicate;     /* Pending, or refused by a person within DUPLICATE_WINDOW. */
    const Request *rejection; /* Of the same `asked_key`, by a person, within `cooldown`. */
    const Session *session;
    const Request *last_requests[MAX_RECENT_ACTIONS]; /* Its `recent`. Any may be NULL. */
    int repeats; /* The session's requests with the same `asked_key`. */
} Facts;

Facts *facts_new(void);
void facts_free(Facts *facts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Facts, facts_free)

/* Asks what the policy needs to judge `subject`, and keeps `subject` alive. */
void facts_need_history(Facts *facts, const Config *config, const Submission *subject,
                        RequestId self, Instant as_of);

/* Asks about earlier requests for the same thing. */
void facts_need_duplicates(Facts *facts);
