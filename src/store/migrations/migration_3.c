/* Schema 3: tables and columns get standard names. The data stays the same. */
#include "store/migrations/migration.h"

static const char sql[] = "ALTER TABLE watches RENAME TO recent_indexes;"
                          "ALTER TABLE recent_indexes RENAME COLUMN unmarked_to TO backfill_to;"
                          "ALTER TABLE marks RENAME TO recent_values;"
                          "ALTER TABLE recent_values RENAME COLUMN watch TO index_id;"
                          "ALTER TABLE postings RENAME TO sent_cards;"
                          "ALTER TABLE sent_cards RENAME COLUMN extent TO shown;"
                          "ALTER TABLE seen RENAME TO rate_limits;"
                          "ALTER TABLE duties RENAME TO leases;"
                          "ALTER TABLE leases RENAME COLUMN duty TO name;"
                          "ALTER TABLE repliers RENAME TO reply_failures;"
                          "ALTER TABLE reply_failures RENAME COLUMN misses TO failures;"
                          "ALTER TABLE outbox RENAME COLUMN lane TO send_queue";

const Migration migration_3 = {
    sql, .tables = NAMES("requests", "versions", "remarks", "agents", "sessions", "recent_indexes",
                         "recent_values", "audit", "configurations", "active_config",
                         "restorations", "outbox", "sent_cards", "codes", "reply_failures",
                         "rate_limits", "sign_ins", "signing_keys", "review", "identities",
                         "added_masks", "renamed_groups", "clock")};
