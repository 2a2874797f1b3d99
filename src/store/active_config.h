/* Records which configuration is active, so that all nodes of a service use the same one. Each call
 * runs inside the caller's transaction. */
#pragma once

#include "db/db.h"
#include "model/config.h"
#include "util/jwt.h"

typedef enum { CONFIG_NEVER, CONFIG_IN_FORCE, CONFIG_REPLACED } ConfigStatus;

ConfigStatus active_config_status(Db *db, const Keyring *keyring, const Config *config);

/* Makes `config` the active configuration, as of the audit entry `seq`. */
void active_config_save(Db *db, const Keyring *keyring, const Config *config, int64_t seq);
