#include "auth/sign_ins.h"

void sign_ins_add(Db *db, const Digest *cookie, const char *person, Instant until)
{
    db_run(db, "INSERT INTO sign_ins (cookie, person, until) VALUES (?1, ?2, ?3)",
           db_bytes(cookie, sizeof *cookie), db_text(person), db_int(until));
}

void sign_ins_remove(Db *db, const Digest *cookie)
{
    db_run(db, "DELETE FROM sign_ins WHERE cookie = ?1", db_bytes(cookie, sizeof *cookie));
}

const Person *sign_ins_find(Db *db, const Config *config, const Digest *cookie, Instant now,
                            Instant *until)
{
    g_autoptr(DbRows) row =
        db_query(db, "SELECT person, until FROM sign_ins WHERE cookie = ?1 AND until > ?2",
                 db_bytes(cookie, sizeof *cookie), db_int(now));
    if (!rows_next(row))
        return NULL;
    *until = rows_int(row, 1);
    return directory_person(config->directory, rows_text(row, 0));
}

void sign_ins_remove_all_of(Db *db, const char *person)
{
    db_run(db, "DELETE FROM sign_ins WHERE person = ?1", db_text(person));
}

void sign_ins_prune(Db *db, Instant now)
{
    db_run(db, "DELETE FROM sign_ins WHERE until <= ?1", db_int(now));
}
