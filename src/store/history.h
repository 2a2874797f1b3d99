/* Answers the core's questions about other requests, and keeps the indexes that make it quick.
 * Each call runs inside the caller's transaction. */
#pragma once

#include "db/db.h"
#include "policy/facts.h"

/* All but `pending_count` and, in a replay, `recent`. Fails only on a damaged row. */
bool history_load_facts(Db *db, Facts *facts, GError **error);

/* Keeps the index for `recent` in step with a request that is being saved. `before` may be NULL. */
void history_note_request(Db *db, const Config *config, const Request *before,
                          const Request *request);
void history_save_session(Db *db, const IndexKey *key, const Session *session);

/* Starts a watch for each `recent` that is new in `config`, and retires those that are gone. */
void history_activate_config(Db *db, const Config *config);

/* A short spell of indexing old requests for new watches, and of deleting what nothing needs.
 * Returns whether more is left. Until a watch reaches back far enough, its tests are unknown. */
bool history_prune(Db *db, const Config *config, Instant now);
