/* The codes that authenticate a reply by SMS, and each person's count of wrong codes. Each call
 * runs inside the caller's transaction. A code is stored only as a keyed hash. */
#pragma once

#include "db/db.h"
#include "model/request_id.h"
#include "util/jwt.h"

enum { MIN_REPLY_CODE = 100000, MAX_REPLY_FAILURES = 5 };

typedef struct {
    RequestId request; /* 0 if the code is not one of this person's. */
    int version;
    /* The person sent too many wrong codes, so none of their current codes will work. */
    bool is_locked;
} CodeMatch;

/* Returns the six-digit code for this person, request and version. Repeated calls return the same
 * code unless it was locked. The code is not reused for another of the person's requests for half a
 * year. */
int reply_codes_issue(Db *db, const Keyring *keyring, const char *person, RequestId request,
                      int version, Instant now);

/* Counts a failure if the code is not one of this person's. */
CodeMatch reply_codes_check(Db *db, const Keyring *keyring, const char *person, int code);

void reply_codes_lock(Db *db, const char *person);

/* Call this after a reply that made a decision. */
void reply_codes_reset_failures(Db *db, const char *person);

/* Returns when the person's oldest code was issued, or 0 if they have none. */
Instant reply_codes_first_issued_at(Db *db, const char *person);

/* Deletes codes that are more than half a year old, unless their request is still pending. */
void reply_codes_prune(Db *db, Instant now);
