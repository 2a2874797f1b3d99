/* The audit chain: each entry's hash covers the one before it. docs/audit.md gives the format. */
#pragma once

#include "core/step.h"
#include "store/db.h"

/* The last entry. All zeros for an empty log. */
typedef struct {
    int64_t seq;
    Digest hash;
} AuditHead;

/* These three run inside the caller's transaction. Appending moves `head` on. */
AuditHead audit_head(Db *db);
void audit_append(Db *db, AuditHead *head, const Config *config, Instant at, RequestId request,
                  const Entry *entry);

/* Records that `config` was loaded. Returns whether it differs from the one in force before. */
bool audit_note_config(Db *db, AuditHead *head, const Config *config, Instant at);

typedef struct {
    AuditHead head; /* The last entry that is sound. */
    char *fault;    /* The first thing wrong, or NULL. Caller frees. */
} AuditVerdict;

/* Walks the whole chain, and checks the versions and configurations that it cites. Calls
 * `progress`, if not NULL, now and then. Fails only if the store cannot be read. */
bool audit_verify(Db *db, void (*progress)(int64_t done, int64_t total), AuditVerdict *verdict,
                  GError **error);
