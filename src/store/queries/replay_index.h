/* An index for `recent` that knows what was counted at any moment in the past, for a replay. It
 * lives in a scratch file, so it costs no memory. Requests are added oldest first. */
#pragma once

#include "db/db.h"
#include "policy/facts.h"

typedef struct ReplayIndex ReplayIndex;

ReplayIndex *replay_index_new(GError **error);

/* Fails if any call before it did. */
bool replay_index_close(ReplayIndex *replay_index, GError **error);

/* A version was counted from when it was judged until `until`. */
void replay_index_add(ReplayIndex *replay_index, const Config *config, const Request *version,
                      Instant until);

/* Adds, the first time only, what the store's own index still has of its erased requests. */
void replay_index_add_erased(ReplayIndex *replay_index, const Config *config, Db *store);
void replay_index_load_facts(ReplayIndex *replay_index, Facts *facts);
