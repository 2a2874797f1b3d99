/* Stores and loads the ConfigHistory of model/config.h, which is the state that must outlast the
 * configuration that set it. Each call runs inside the caller's transaction. */
#pragma once

#include "db/db.h"
#include "model/config.h"
#include "util/jwt.h"

/* Compares `config` with the previous configuration, as of the audit entry `seq` that activates it.
 * Revokes the sign-ins, codes and cards of every identity that has ended. `previous` is the digest
 * of the previous configuration, or zeros. Call this before active_config_save(). Returns whether
 * the generation has changed. */
bool config_history_record(Db *db, const Keyring *keyring, const Config *config,
                           const Digest *previous, int64_t seq);

/* Attaches the stored history to `config`, unless it is already attached. Only one thread may call
 * this at a time. */
void config_history_load(Db *db, const Config *config);
