/* Schema 4: sums for `recent`, grants, and urgency that ignores a gate's time-out. */
#include "store/migrations/migration.h"

static const char sql[] =
    "ALTER TABLE recent_values ADD COLUMN amount TEXT;"

    /* See grants.h. A grant has the id of the request whose approval gave it. */
    "CREATE TABLE grants (id INTEGER PRIMARY KEY, session_key BLOB NOT NULL, scope_key BLOB NOT "
    "NULL, giver TEXT NOT NULL, generation INTEGER NOT NULL, given_at INTEGER NOT NULL, "
    "steady_until INTEGER NOT NULL, uses INTEGER NOT NULL);"
    "CREATE INDEX grants_by_session ON grants (session_key, steady_until);"

    /* Set only while a request with a `timeout` is pending. */
    "ALTER TABLE requests ADD COLUMN urgency_at INTEGER;"
    "CREATE INDEX requests_by_urgency ON requests (urgency_at) WHERE urgency_at IS NOT NULL";

const Migration migration_4 = {
    sql, .tables = NAMES("requests", "versions", "remarks", "agents", "sessions", "recent_indexes",
                         "recent_values", "audit", "configurations", "active_config",
                         "restorations", "outbox", "sent_cards", "codes", "reply_failures",
                         "rate_limits", "sign_ins", "signing_keys", "review", "identities",
                         "added_masks", "renamed_groups", "clock", "grants")};
