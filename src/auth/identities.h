/* Tracks when each person's current identity began. Each call runs inside the caller's transaction.
 *
 * An identity ends when a name, a key or an address is changed or removed, but not when one is
 * added. A group's addresses, the directory as a whole and the policy are tracked in the same
 * way. */
#pragma once

#include "db/db.h"
#include "model/config.h"
#include "util/jwt.h"

/* See config_history_record(). */
void identities_record(Db *db, const Keyring *keyring, const Config *config, const Digest *previous,
                       int64_t seq);

int64_t identities_generation(Db *db);

/* Fills in the history's `revision`, `people` and `groups`. */
void identities_load(Db *db, Arena *arena, DirectoryHistory *history);
