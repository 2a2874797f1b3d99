#include "store/clock.h"

StoredClock clock_load(Db *db)
{
    g_autoptr(DbRows) row = db_query_with(db, "SELECT latest, trusted, set_back FROM clock", NULL);
    return rows_next(row) ? (StoredClock){rows_int(row, 0), rows_int(row, 1), rows_int(row, 2)}
                          : (StoredClock){0};
}

void clock_save(Db *db, const StoredClock *clock)
{
    db_run(db,
           "INSERT INTO clock (id, latest, trusted, set_back) VALUES (1, ?1, ?2, ?3)"
           " ON CONFLICT (id) DO UPDATE SET latest = ?1, trusted = ?2, set_back = ?3",
           db_int(clock->latest), db_int(clock->trusted), db_int(clock->set_back));
}

Instant clock_steady_now(Db *db)
{
    StoredClock clock = clock_load(db);
    return MAX(db_now(db), clock.latest) + clock.set_back;
}
