/* The signing keys. The store has each one's salt and public half; the private half is derived from
 * the salt and the master secret, which is a file. Each call runs inside the caller's transaction.
 */
#pragma once

#include "db/db.h"
#include "util/jwt.h"

#define SECRET_FILE "master.key"

typedef struct Keys Keys;

/* Reads the master secret in `folder`, after making one if there is none and `may_make`. */
Keys *keys_new(const char *folder, bool may_make, GError **error);
void keys_free(Keys *keys);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Keys, keys_free)

/* Until keys_load(), it has only the key for links and codes. */
const Keyring *keys_ring(const Keys *keys);

bool keys_exist(Db *db);

/* Brings the keyring up to date. Fails if the stored keys are not from this master secret. */
bool keys_load(Keys *keys, Db *db, GError **error);
/* The same, even if it seems up to date: a store that was put back may reuse a key's number. */
bool keys_reload(Keys *keys, Db *db, GError **error);
/* Lets the connection seal and open values. Call it once keys_load() has accepted the secret. */
void keys_enable_sealing(const Keys *keys, Db *db);

/* Stores a new key, which signs from then on. */
void keys_add(const Keys *keys, Db *db, Instant signs_from);

/* What those stored so far have signed no longer redeems. */
void keys_retire(Db *db);

/* The public half of every key that there has been. It needs no master secret. */
Keyring *keys_public(Db *db);
