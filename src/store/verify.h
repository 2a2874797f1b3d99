/* Checks the audit chain, and the rest of the store against it, in constant memory. */
#pragma once

#include "store/audit.h"

typedef struct {
    AuditHead head; /* The last entry that is sound. */
    char *fault;    /* The first thing wrong, or NULL. Caller frees. */
} Verdict;

/* Runs inside a reading transaction. `kept` is an array of AuditHead that were kept elsewhere,
 * oldest first. It and `progress` may be NULL. */
Verdict verify_record(Db *db, const GArray *kept, Progress *progress);
