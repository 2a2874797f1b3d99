/* Detects repeated messages and reused tokens. Each call runs inside the caller's transaction. */
#pragma once

#include "db/db.h"
#include "util/instant.h"

/* Records `id` for half a year, and returns whether it is new. */
bool dedup_is_new(Db *db, Names id, Instant now);
bool dedup_was_seen(Db *db, Names id);
