/* Who is signed in to the web pages. Only a cookie's digest is stored. Each call runs inside the
 * caller's transaction. */
#pragma once

#include "core/config.h"
#include "store/db.h"

void sign_ins_add(Db *db, const Digest *cookie, const char *person, Instant until);
void sign_ins_remove(Db *db, const Digest *cookie);

/* NULL if it is nobody's, or has run out. Else sets `until`. */
const Person *sign_ins_find(Db *db, const Config *config, const Digest *cookie, Instant now,
                            Instant *until);

/* Ends those that have run out, and those of people who are no longer configured. */
void sign_ins_prune(Db *db, const Config *config, Instant now);
