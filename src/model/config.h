/* A configuration, as the core sees it. src/config builds one, and has checked all that is promised
 * here. It never changes once built, so threads share it by reference.
 *
 * Names are spelt as where they are defined, and point into the configuration's arena. */
#pragma once

#include "directory/calendar.h"
#include "model/condition.h"
#include "model/keywords.h"
#include "model/request_id.h"
#include "util/digest.h"

/* The built-in group whose one member is the asking agent's owner. */
#define OWNER_GROUP "owner"

typedef struct {
    const char *id;
    const char *name;
    const char *email; /* The addresses are NULL if not given. */
    const char *phone;
    const char *slack;
    const char *key;        /* NULL if not given, or given as a digest. */
    const char *key_digest; /* NULL if not given. */
    Names aliases;          /* See aliases.h. */
    bool is_auditor;
    Schedule schedule; /* Without a calendar of their own, they follow the group's. */
} Person;

typedef struct {
    const char *name;
    const Person *const *people; /* At least one. */
    int count;
    const Calendar *calendar;
    const char *slack_channel;
} Group;

typedef enum { CHANNEL_SLACK, CHANNEL_EMAIL, CHANNEL_SMS, CHANNEL_WEBHOOK } ChannelType;

extern const char *const channel_type_names[];

typedef enum {
    FORMAT_SLACK,
    FORMAT_TEAMS,
    FORMAT_NTFY,
    FORMAT_PAGERDUTY,
    FORMAT_SIGNED,
    FORMAT_STREAM
} Format;

/* A way to send messages. There is at most one of each type but webhook, named for its type. An
 * agent's callback and its queue count as webhooks too, under names of their own. What is not given
 * is NULL. */
typedef struct {
    const char *name;
    ChannelType type;
    const char *url; /* A webhook's, the mail server's, or the base of a service's API. */
    EnumSet events;  /* The statuses that it is told of. */

    const char *agent; /* Set for a callback or a queue. */
    Format format;
    Span secret;       /* FORMAT_SIGNED: the signing key, decoded. */
    const char *topic; /* FORMAT_NTFY */
    const char *token; /* Slack's bot token, ntfy's token or PagerDuty's routing key. */

    const char *app_token;      /* Slack has one of these two. */
    const char *signing_secret; /* Twilio's too. */

    const char *username; /* The mail server's, or Twilio's account and token. */
    const char *password;
    const char *from; /* An email address, or a phone number. */
    const char *from_name;
    const char *ca_file;
    bool polls; /* For replies by SMS. */

    const char *host; /* FORMAT_STREAM: the parts of `url`, with the user above, and the streams. */
    int port;
    const char *database;
    const char *requests;
    const char *results;
} Channel;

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
    const RecentIndex *watch; /* SUBJECT_RECENT, with how far back to count, and how high. */
    Duration within;
    int count_up_to;
} Condition;

typedef struct {
    const char *name;
    const Condition *conditions;
    int count;
    Route then;
    double rate;               /* ROUTE_SAMPLE */
    ApprovalSettings handling; /* A trigger's holds only the least risk and approvals. */
} Rule;

typedef struct {
    const Rule *rules;
    int count;
} Rules;

typedef struct {
    const char *name;      /* NULL for the policy of types that are not listed. */
    GPatternSpec *pattern; /* Folded; NULL for an exact name. */
    ApprovalSettings handling;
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
    const Person *owner;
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
    int64_t generation;         /* Of the last change to the policy or to any identity. */
    GHashTable *people;         /* By id: the generation in which their present identity began. */
    GHashTable *groups;         /* By name: the same for the group's Slack channel. */
    GHashTable *renamed_groups; /* From an old name to the present one. May be NULL. */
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
    Names asked_in_slack;      /* The people on a step that is sent to Slack. */
    Names warnings;            /* Settings that are valid but are probably not what was meant. */

    /* By name. */
    GHashTable *people;
    GHashTable *groups;
    GHashTable *channels;
    GHashTable *agents;
    GHashTable *callers; /* By the text of their key's digest. */

    GHashTable *exact_actions; /* By folded name. */
    GPtrArray *glob_actions;   /* In the file's order. */
    ActionPolicy unlisted;
    Rules triggers;
    GPtrArray *watches;
} Config;

const Config *config_ref(const Config *config);
void config_unref(const Config *config);
typedef const Config ConfigRef;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ConfigRef, config_unref)

void config_set_history(const Config *config, const ConfigHistory *history);
/* Each is 0 without a history. */
int64_t config_generation(const Config *config);
int64_t config_person_generation(const Config *config, const char *id);
int64_t config_group_generation(const Config *config, const char *name);

/* Each returns NULL if there is none by that name. */
const Person *config_person(const Config *config, const char *id);
const Group *config_group(const Config *config, const char *name); /* Also by a former name. */
const Channel *config_channel(const Config *config, const char *name);
const Channel *config_channel_of_type(const Config *config, ChannelType type);
const Agent *config_agent(const Config *config, const char *id);

/* The person with this Slack id, email address (in any letter case) or phone number, or NULL. */
const Person *config_person_at(const Config *config, ChannelType type, const char *address);

/* The person whose id, email address or phone number someone typed, or NULL. */
const Person *config_person_named(const Config *config, const char *typed);

/* A phone number without what people put between its digits, and with + for 00. Caller frees. */
char *phone_as_dialled(const char *typed);

/* In Slack, a person can also be found by their email address. */
bool person_has_address(const Person *person, ChannelType type);

/* A person's name, or their id if they have since been removed. */
const char *config_person_name(const Config *config, const char *id);
/* The same for whoever had that id in `generation`: their id if it has passed to someone else. */
const char *config_person_name_as_of(const Config *config, const char *id, int64_t generation);

/* Stands for a person in links and sign-in tickets, so that these end with the identity. */
const char *config_person_identity(Arena *arena, const Config *config, const Person *person);

/* The holder of a key; CALLER_NOBODY if there is none. Its name lasts as long as the process. */
Caller config_caller(const Config *config, const Digest *key);

/* The policy for a folded type: the exact name, else the first glob, else `unlisted`. */
const ActionPolicy *config_action(const Config *config, const char *folded_type);
