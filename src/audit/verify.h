/* Checks the audit chain, and the rest of the store against it, in constant memory. Each runs
 * inside a reading transaction; on two connections they can run side by side. */
#pragma once

#include "store/audit_log.h"

typedef struct {
    AuditHead head; /* The last entry that is sound. */
    char *fault;    /* The first thing wrong, or NULL. Caller frees. */
} VerifyResult;

/* `kept` is an array of AuditHead that were kept elsewhere, oldest first. It and `progress` may be
 * NULL. */
VerifyResult verify_chain(Db *db, const GArray *kept, Progress *progress);

/* What is wrong with the first request that the log does not bear out, or NULL. A log that was cut
 * at its end is still a chain, but fails this. Caller frees. */
char *verify_requests(Db *db);
