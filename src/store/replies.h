/* What it takes to trust a reply by SMS: codes and misses.
 * Each call runs inside the caller's transaction. A code is stored only as a keyed hash. */
#pragma once

#include "base/jwt.h"
#include "core/request_id.h"
#include "store/db.h"

enum { LOWEST_CODE = 100000, MISSES_THAT_LOCK = 5 };

typedef struct {
    RequestId request; /* 0 if the code is not one of this person's. */
    int version;
    bool is_locked; /* Too many misses: no code that they have now will work. */
} CodeMatch;

/* The six-digit code for this person, request and version. It is the same each time, unless it was
 * locked, and is not given to another of their requests for half a year. */
int replies_issue_code(Db *db, const Keyring *keyring, const char *person, RequestId request,
                       int version, Instant now);

/* Counts a miss if it is not theirs. */
CodeMatch replies_try_code(Db *db, const Keyring *keyring, const char *person, int code);

void replies_lock_codes(Db *db, const char *person);

/* After a reply that decided something: their misses start again from none. */
void replies_forgive(Db *db, const char *person);

/* When their oldest code was issued; 0 if they have none. */
Instant replies_first_asked_at(Db *db, const char *person);

/* Forgets what is too old to matter. */
void replies_tidy(Db *db, Instant now);
