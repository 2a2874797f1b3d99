/* Who is signed in to the web pages. Only a cookie's digest is stored, and times are steady time
 * (see store/clock.h). Each call runs inside the caller's transaction. */
#pragma once

#include "db/db.h"
#include "model/config.h"

void sign_ins_add(Db *db, const Digest *cookie, const char *person, Instant until);
void sign_ins_remove(Db *db, const Digest *cookie);
void sign_ins_remove_all_of(Db *db, const char *person);

/* Returns the person and sets `until`. Returns NULL if the cookie is unknown or has expired. */
const Person *sign_ins_find(Db *db, const Config *config, const Digest *cookie, Instant now,
                            Instant *until);

/* Deletes expired sign-ins. */
void sign_ins_prune(Db *db, Instant now);
