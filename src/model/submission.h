/* What an agent asked, as one version of its request has it. Immutable, and shared by reference. */
#pragma once

#include "model/keywords.h"
#include "util/digest.h"
#include "util/json.h"

/* The top-level fields of a request. */
extern const char *const submission_fields[];

typedef struct {
    Arena *arena;
    const char *body;       /* Canonical JSON: keywords in lower case, no nulls, no checkpoint. */
    const Json *fields;     /* `body`, read. */
    const char *checkpoint; /* JSON as the agent wrote it, or NULL. Kept apart so that no rule,
                               card or log can reach it. */
    Kind kind;
    const char *agent;
    const char *request_id; /* NULL if absent, as are all below. */
    Names on_behalf_of;     /* As aliases. */
    const Json *action;
    Span action_text; /* Canonical. */
    const char *type;
    const char *folded_type;
    const char *action_hash;
} Submission;

/* Checks what a caller sent; a NUL must follow it. `agent` is the key's, or NULL to take it from
 * `agent_id`. `default_request_id` may be NULL. */
const Submission *submission_parse(const char *text, size_t length, const char *agent,
                                   const char *default_request_id, GError **error);

/* From a `body` and `checkpoint` that were stored. NULL if they are damaged. */
const Submission *submission_restore(const char *body, const char *checkpoint);

/* What is left of one that was erased. `folded_type` may be NULL. */
const Submission *submission_erased(const char *agent, Kind kind, const char *folded_type);

/* A submission with another action, checked as a caller's would be. */
const Submission *submission_with_action(const Submission *submission, const Json *action,
                                         GError **error);

void submission_unref(const Submission *submission);
typedef const Submission SubmissionRef;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SubmissionRef, submission_unref)

/* The memory that it takes, which for many small values is far more than their text. */
size_t submission_size(const Submission *submission);

/* Equal for two submissions that say the same, however they were spelt. */
IndexKey submission_fingerprint(const Submission *submission);

/* What a rule finds at `path`, or NULL. `confidence` is its lowest factor. */
const Json *submission_value(const Submission *submission, const char *path);

bool submission_has_signals(const Submission *submission);
Risk submission_risk(const Submission *submission); /* RISK_LOW if it claims none. */
OnExpiry submission_on_expiry(const Submission *submission);
EnumSet submission_options(const Submission *submission);

/* The caller's deadline for a request made at `created_at`; NEVER if it gave none. */
Instant submission_deadline(const Submission *submission, Instant created_at);
