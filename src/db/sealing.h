/* Encrypts a column's text with a key from the master secret. Sealed and clear texts can share a
 * column: a sealed one starts with "sealed:", which JSON never does. */
#pragma once

#include "db/db.h"
#include "util/jwt.h"

/* Without a key, sealing a text or reading a sealed one fails the transaction. */
void sealing_set_key(Db *db, const Seed *key);

/* `text`, sealed in the arena if `is_secret`. NULL for NULL. */
const char *sealing_write(Db *db, Arena *arena, const char *text, bool is_secret);

/* As rows_text(), but a sealed text is opened into the arena. One that was altered reads as "". */
const char *sealing_read(DbRows *row, int column, Arena *arena);
