/* A request as it stands: its current version, and how far it has come.
 *
 * One that has left the step that made it never changes, so threads share it by reference. */
#pragma once

#include "model/config.h"
#include "model/request_id.h"
#include "model/submission.h"

/* What the policy said of one version. A reload can only make it stricter. */
typedef struct {
    Route route;
    const char *rule; /* The rule or trigger that set the route, or NULL. */
    ApprovalSettings settings;
    bool needs_person;
    RouteRaiser raised_by;
    const char *unknown; /* A field that could not be judged, or NULL. */
    RequestId duplicate; /* An earlier request for the same thing, pending or refused. */
    Instant judged_at;
    int64_t draw;       /* The sampling dice, kept so that judging again agrees. */
    const char *policy; /* The configuration's digest. */
} PolicyResult;

/* What a person's decision adds to the agent's track record, incidents aside. */
typedef enum { TRACK_RECORD_NONE, TRACK_RECORD_CLEAN, TRACK_RECORD_CORRECTED } TrackRecordEffect;

typedef struct {
    Arena *arena;
    RequestId id;
    const char *agent;
    Instant created_at;
    IndexKey duplicate_key; /* Agent, type and target as first asked. */
    IndexKey asked_key;     /* Agent, kind and action as first asked. */
    IndexKey
        edited_duplicate_key; /* The same two for the current version, if it is not the first. */
    IndexKey edited_asked_key;
    IndexKey session_key; /* Set if the agent's session limits counted it. */
    RequestId related;    /* The hand-off that it waits for, or the rejection that it repeats. */

    /* The current version. */
    int version;
    const Submission *submission;
    PolicyResult policy_result;
    const Json *edits; /* Every change so far, as {path, from, to, by}; NULL if none. */

    /* As of when it was made, last reviewed after a reload, or closed. */
    int64_t generation;      /* The configuration's. */
    Duration clock_set_back; /* See store/clock.h. A review leaves this one as it is. */

    bool is_handoff; /* okayd made it, when a session passed a limit. */
    Status status;
    Reason reason;

    /* On the ladder. Steps count from 0. */
    int step;             /* -1 if it never came to one. */
    int first_step;       /* Earlier steps were passed over, and may not decide. */
    Instant queued_until; /* If set, `step` begins then. */
    Instant step_ends_at;
    Instant messaged_at;  /* When a step last began or was reminded; 0 if none has. */
    Instant deadline;     /* NEVER if there is none. */
    Instant expires_at;   /* The deadline, else when the last step's wait will be over. */
    Instant wake_at;      /* When its timer is next due; 0 once closed. */
    Instant next_opening; /* For one that nobody could be asked about in time. */
    Instant delivered_at; /* When the whole action first reached someone. Kept only while it could
 end in an approval on expiry. */
    bool extended;
    bool objected; /* Someone entitled escalated it, or tried to say something other than yes. */
    const char *escalation;    /* The comment of whoever escalated it. */
    Names step_destinations;   /* The destinations that this step has been sent to, */
    Names failed_destinations; /* and those of them that have failed. */
    Names notified; /* Every destination that was sent a card, and so hears how it ends. */

    /* Who has said yes to this version. Once closed, who closed it. */
    Names deciders;
    EnumSet vias; /* How they did. */
    DecisionVia last_via;
    const char *comment;  /* Theirs, a line each. */
    const Json *comments; /* Everyone's, as {by, name, decision, version, comment}; NULL if none. */
    const char *answer;
    Instant closed_at;

    /* After approval. */
    Instant redeemed_at;
    const char *redeemed_by;
    const char *execution_id;
    Execution execution;
    IndexKey report_key; /* Tells a repeat of the execution's report from another. */
    Instant incident_at; /* When one was first reported. */

    /* For the record. */
    Instant asked_at; /* When this version was first put to anyone. */
    TrackRecordEffect track_record_effect;
    int reviews;     /* How often a person decided or edited it. */
    bool too_quick;  /* Someone said yes within MIN_READING_TIME. */
    bool not_needed; /* Someone said that it needed no person. */
    Instant erased_at;
} Request;

extern const Request request_blank;

/* A blank request, for the core or the store to fill in. */
Request *request_new(void);

/* A copy that may be changed. It shares what the original points to. */
Request *request_copy(const Request *request);

/* Makes `submission` the request's, and keeps it alive. */
void request_set_submission(Request *request, const Submission *submission);

const Request *request_ref(const Request *request);
void request_unref(const Request *request);
typedef const Request RequestRef;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RequestRef, request_unref)

const Ladder *request_ladder(const Request *request);

/* The step that it is on, or waiting for, or ended on; NULL if it never came to one. */
const LadderStep *request_step(const Request *request);

/* A closed request keeps the urgency that it had. */
Urgency request_urgency(const Request *request, Instant now);

/* The decisions on offer; none once it is closed. */
EnumSet request_options(const Request *request);

/* When an approved request's token stops working: a whole second, as its `exp` has it. */
Instant request_token_expiry(const Request *request);

/* `now`, as the clock would read had it not been set back since the request closed. */
Instant request_steady_now(const Request *request, Instant now, Duration clock_set_back);

typedef enum {
    PERMISSION_VALID,
    PERMISSION_REDEEMED,
    PERMISSION_EXPIRED,
    PERMISSION_REVOKED, /* The people or the policy have changed. See permission_is_revoked(). */
    PERMISSION_VOID,    /* It was erased, or the store was rolled back. */
    PERMISSION_NONE,
} Permission;
extern const char *const permission_names[];

/* Permissions given up to `void_until` are void. */
Permission request_permission(const Request *request, Instant now, Duration clock_set_back,
                              Instant void_until);

/* The request's fields as they were first asked, with every edit undone. `fields` is the current
 * version's, or a view. */
const Json *request_undo_edits(Arena *arena, const Json *fields, const Json *edits);

/* For a request and a copy of it. */
bool request_policy_result_differs(const Request *a, const Request *b);

/* Whether asking for the same thing again must go to a person: it is pending, a person refused, or
 * it was sampled and never decided.
 */
bool request_blocks_duplicates(const Request *request);

/* Whether `recent` counts it. */
bool request_counts_as_recent(const Request *request);
