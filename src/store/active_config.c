#include "store/active_config.h"

static IndexKey key_of(const Keyring *keyring, const Config *config)
{
    return keyring_mac(keyring, NAMES("configuration", digest_text(&config->fingerprint).text));
}

ConfigStatus active_config_status(Db *db, const Keyring *keyring, const Config *config)
{
    IndexKey key = key_of(keyring, config);
    return db_number(db,
                     "SELECT CASE seq WHEN (SELECT max(seq) FROM active_config) THEN ?2 ELSE ?3 END"
                     " FROM active_config WHERE key = ?1",
                     db_key(&key), db_int(CONFIG_IN_FORCE), db_int(CONFIG_REPLACED));
}

void active_config_save(Db *db, const Keyring *keyring, const Config *config, int64_t seq)
{
    IndexKey key = key_of(keyring, config);
    db_run(db,
           "INSERT INTO active_config (key, seq) VALUES (?1, ?2) ON CONFLICT (key) DO UPDATE SET "
           "seq = ?2",
           db_key(&key), db_int(seq));
}
