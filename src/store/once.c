#include "store/once.h"

/* Twilio signs no time, so a text must be remembered for as long as any code that it could name. */
#define MEMORY (183 * DAY)

bool rate_limit_allows(Db *db, Names id, int max, Duration span, Instant now)
{
    IndexKey key = index_key_of(id);
    db_run(db, "DELETE FROM seen WHERE key = ?1 AND until <= ?2", db_key(&key), db_int(now));
    return db_changes(db,
                      "INSERT INTO seen (key, until, count) VALUES (?1, ?2, 1) ON CONFLICT (key)"
                      " DO UPDATE SET count = seen.count + 1 WHERE seen.count < ?3",
                      db_key(&key), db_int(now + span), db_int(max));
}

bool dedup_is_new(Db *db, Names id, Instant now)
{
    return rate_limit_allows(db, id, 1, MEMORY, now);
}

bool dedup_was_seen(Db *db, Names id)
{
    IndexKey key = index_key_of(id);
    return db_number(db, "SELECT 1 FROM seen WHERE key = ?1", db_key(&key));
}

bool lease_acquire(Db *db, const char *duty, const char *node, Duration span, Instant now)
{
    return db_changes(
        db,
        "INSERT INTO duties (duty, node, until) VALUES (?1, ?2, ?3) ON CONFLICT (duty)"
        " DO UPDATE SET node = ?2, until = ?3"
        " WHERE duties.node = ?2 OR duties.until <= ?4 OR duties.until > ?3",
        db_text(duty), db_text(node), db_int(now + span), db_int(now));
}

void rate_limit_prune(Db *db, Instant now)
{
    db_run(db, "DELETE FROM seen WHERE until <= ?1", db_int(now));
}
