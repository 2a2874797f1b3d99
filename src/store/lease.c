#include "store/lease.h"

bool lease_acquire(Db *db, const char *name, const char *node, Duration span, Instant now)
{
    return db_changes(
        db,
        "INSERT INTO leases (name, node, until) VALUES (?1, ?2, ?3) ON CONFLICT (name)"
        " DO UPDATE SET node = ?2, until = ?3"
        " WHERE leases.node = ?2 OR leases.until <= ?4 OR leases.until > ?3",
        db_text(name), db_text(node), db_int(now + span), db_int(now));
}
