/* Which configuration is in force, so that the nodes of one service all go by the same. Each call
 * runs inside the caller's transaction. */
#pragma once

#include "base/jwt.h"
#include "core/config.h"
#include "store/db.h"

typedef enum { ADOPTION_NEVER, ADOPTION_IN_FORCE, ADOPTION_REPLACED } Adoption;

Adoption adoption_of(Db *db, const Keyring *keyring, const Config *config);

/* Puts it in force, as of the audit entry `seq`. */
void adoption_save(Db *db, const Keyring *keyring, const Config *config, int64_t seq);
