/* Copies a whole store, between any two databases: a backup, a restore, or a move to PostgreSQL. */
#pragma once

#include "auth/keys.h"

typedef enum {
    COPY_MOVED,  /* The original is never used again. */
    COPY_BACKUP, /* The original stays in use, so the copy will lack later changes. */
} CopyKind;

/* Copies a consistent snapshot, in one transaction. Both databases must be at schema `version`.
 * Fails unless `to` is empty. `progress` may be NULL. */
bool copy_store(Db *from, Db *to, int version, CopyKind kind, Progress *progress, GError **error);

/* Writes a COPY_BACKUP copy to a new SQLite file. Deletes the file if the copy fails. */
bool copy_to_file(Db *from, int version, const char *file, Progress *progress, GError **error);
