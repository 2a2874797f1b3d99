/* An index for `recent` that knows what was counted at any moment in the past, for a replay. It
 * lives in a scratch file, so it costs no memory. Requests are added oldest first. */
#pragma once

#include "core/facts.h"
#include "store/db.h"

typedef struct Hindsight Hindsight;

Hindsight *hindsight_new(GError **error);

/* Fails if any call before it did. */
bool hindsight_close(Hindsight *hindsight, GError **error);

/* A version was counted from when it was judged until `until`. */
void hindsight_add(Hindsight *hindsight, const Config *config, const Request *version,
                   Instant until);

/* Adds, the first time only, what the store's own index still has of its erased requests. */
void hindsight_add_erased(Hindsight *hindsight, const Config *config, Db *store);
void hindsight_answer(Hindsight *hindsight, Facts *facts);
