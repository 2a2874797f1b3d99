/* A configuration, as the core sees it. src/config builds one, and has checked all that is promised
 * here. It never changes once built, so threads share it by reference.
 *
 * Names are spelt as where they are defined, and point into the configuration's arena. */
#pragma once

#include "directory/directory.h"
#include "model/channel.h"
#include "model/condition.h"
#include "model/keywords.h"
#include "model/request_id.h"
#include "util/digest.h"

/* The built-in group whose one member is the asking agent's owner. */
#define OWNER_GROUP "owner"

/* A ladder names its groups and channels, because a request keeps it across reloads. */
typedef struct {
    const char *group;
    Names via;
    Duration wait;
} LadderStep;

typedef struct {
    const char *name;
    const LadderStep *steps; /* At least one. */
    int count;
    OffHours off_hours;
} Ladder;

typedef struct {
    const char *path;
    Names groups; /* Who may see it. */
} Mask;

/* What an action or a rule may set. A rule's already includes its action's. */
typedef struct {
    Risk risk;
    Ladder ladder;
    int approvals;
    Duration expires_in; /* 0 for none. */
    OnExpiry on_expiry;
    Duration token_ttl;
    EnumSet decide_via;
    Names editable;     /* NULL for all but the type. */
    const Json *bounds; /* See edit_rules.h. NULL for none. */
    const Mask *masks;
    int mask_count;
} ApprovalSettings;

/* The values at a path, indexed for `recent`, of the requests whose type matches a pattern. */
typedef struct {
    const char *types;
    GPatternSpec *pattern;
    const char *path;
} RecentIndex;

typedef enum { SUBJECT_PATH, SUBJECT_RECENT, SUBJECT_TRACK_RECORD } Subject;

typedef struct {
    Subject subject;
    const char *path; /* For the other subjects, their name. */
    Test test;
    const RecentIndex *recent_index; /* SUBJECT_RECENT, with how far back to count, and how high. */
    Duration within;
    int count_up_to;
} Condition;

typedef struct {
    const char *name;
    const Condition *conditions;
    int count;
    Route then;
    double rate;               /* ROUTE_SAMPLE */
    ApprovalSettings settings; /* A trigger's holds only the least risk and approvals. */
} Rule;

typedef struct {
    const Rule *rules;
    int count;
} Rules;

typedef struct {
    const char *name;      /* NULL for the policy of types that are not listed. */
    GPatternSpec *pattern; /* Folded; NULL for an exact name. */
    ApprovalSettings settings;
    Duration cooldown;
    Rules rules;
} ActionPolicy;

typedef struct {
    const char *name;
    double limit;
} Budget;

/* A limit of 0 is no limit. */
typedef struct {
    int max_steps;
    const Budget *budgets;
    int budget_count;
    double hand_off_at;
    Duration deadline;
    int max_repeats;
    const Ladder *ladders[LIMIT_NONE];
} SessionLimits;

typedef struct {
    const char *id;
    const char *key; /* NULL if given as a digest. */
    Group owner;     /* The built-in group. Its one member, if it has any, owns this agent. */
    const Channel *callback;
    const Channel *queue;
    Names redeems_for;
    int max_pending;
    const SessionLimits *session;
} Agent;

/* Who is asking: a name, so that it stays meaningful across a reload. */
typedef struct {
    enum { CALLER_NOBODY, CALLER_AGENT, CALLER_PERSON, CALLER_MONITOR } role;
    const char *name;
} Caller;

/* A mask that a configuration put on the requests that existed when it came into force. */
typedef struct {
    Mask mask;
    const char *types; /* A folded name or glob, */
    Names except;      /* less these. */
    RequestId last_request;
    const char
        *policy; /* That configuration's digest. Requests that it judged need no more masks. */
} AddedMask;

/* What the store knows of earlier configurations. A generation is the number of the audit entry
 * that put a change in force, so generations only grow. */
typedef struct {
    int64_t generation; /* Of the last change to the policy or the directory. */
    const AddedMask *masks;
    int mask_count;
} ConfigHistory;

typedef struct {
    Arena *arena;
    /* NULL until the store attaches it. It is the one member that can be set later. */
    const ConfigHistory *_Atomic history;
    const char *record;  /* The configuration as JSON, without secrets. */
    Digest digest_bytes; /* Of `record`. */
    const char *digest;  /* The same, as text. */

    Digest fingerprint; /* Of `record` and the secrets, so it is never stored as it is. */

    const char *listen_host; /* An IP address. */
    int listen_port;
    const char *local_url;     /* Where a command on this machine finds the service. */
    const char *public_url;    /* No slash at the end. */
    const char *public_origin; /* The two parts of that, as a browser writes them. */
    const char *public_path;
    const char *proxy_header; /* Names the visitor, if it comes from one of these; or NULL. */
    Names proxy_addresses;
    const char *data_dir;      /* Absolute. */
    bool has_database;         /* Else it is SQLite, in `data_dir`. */
    const char *database;      /* Its URL; NULL if that is a secret that was not at hand. */
    Duration retention;        /* 0 to keep everything. */
    const char *templates_dir; /* Absolute; NULL for none. */
    Names warnings;            /* Settings that are valid but are probably not what was meant. */

    const Directory *directory;
    GPtrArray *person_channels; /* The channels that reach people, in the order of CHANNEL_LIST. */

    /* By name. */
    GHashTable *channels;
    GHashTable *agents;
    GHashTable *callers; /* By the text of their key's digest. */

    GHashTable *exact_actions; /* By folded name. */
    GPtrArray *glob_actions;   /* In the file's order. */
    ActionPolicy unlisted;
    Rules triggers;
    GPtrArray *recent_indexes;
} Config;

const Config *config_ref(const Config *config);
void config_unref(const Config *config);
typedef const Config ConfigRef;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ConfigRef, config_unref)

/* The same settings with other people. The engine puts it in force like any configuration. */
const Config *config_with_directory(const Config *config, const Directory *directory);

void config_set_history(const Config *config, const ConfigHistory *history);
int64_t config_generation(const Config *config); /* 0 without a history. */

/* Each returns NULL if there is none by that name. */
const Channel *config_channel(const Config *config, const char *name);
/* The provider's settings of the channel that reaches people and has this name. */
const void *config_channel_settings(const Config *config, const char *name);
const Agent *config_agent(const Config *config, const char *id);

/* NULL unless the caller is a person who is in the directory. */
const Person *config_person_of(const Config *config, Caller caller);

/* The holder of a key; CALLER_NOBODY if there is none. Its name lasts as long as the process. */
Caller config_caller(const Config *config, const Digest *key);

/* The policy for a folded type: the exact name, else the first glob, else `unlisted`. */
const ActionPolicy *config_action(const Config *config, const char *folded_type);
