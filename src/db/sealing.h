/* Encrypts a column's text with a key from the master secret. Sealed and clear texts can share a
 * column: a sealed one starts with "sealed:", which JSON never does. */
#pragma once

#include "db/db.h"
#include "util/jwt.h"

/* Add keys in order of id, from 1. The highest seals new values, and each opens the values that it
 * sealed. Sealing or opening a value without its key fails the transaction. */
void sealing_set_key(Db *db, int id, const Seed *key);

/* `text`, sealed in the arena if `is_secret`. NULL for NULL. */
const char *sealing_write(Db *db, Arena *arena, const char *text, bool is_secret);

/* As rows_text(), but a sealed text is opened into the arena. One that was altered reads as "". */
const char *sealing_read(DbRows *row, int column, Arena *arena);
