/* What it takes to trust a reply by SMS: codes and misses.
 * Each call runs inside the caller's transaction. A code is stored only as a keyed hash. */
#pragma once

#include "db/db.h"
#include "model/request_id.h"
#include "util/jwt.h"

enum { MIN_REPLY_CODE = 100000, MAX_REPLY_FAILURES = 5 };

typedef struct {
    RequestId request; /* 0 if the code is not one of this person's. */
    int version;
    bool is_locked; /* Too many misses: no code that they have now will work. */
} CodeMatch;

/* The six-digit code for this person, request and version. It is the same each time, unless it was
 * locked, and is not given to another of their requests for half a year. */
int reply_codes_issue(Db *db, const Keyring *keyring, const char *person, RequestId request,
                      int version, Instant now);

/* Counts a miss if it is not theirs. */
CodeMatch reply_codes_check(Db *db, const Keyring *keyring, const char *person, int code);

void reply_codes_lock(Db *db, const char *person);

/* After a reply that decided something: their misses start again from none. */
void reply_codes_reset_failures(Db *db, const char *person);

/* When their oldest code was issued; 0 if they have none. */
Instant reply_codes_first_issued_at(Db *db, const char *person);

/* Forgets what is too old to matter. */
void reply_codes_prune(Db *db, Instant now);
