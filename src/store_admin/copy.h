/* Copies a whole store, between any two databases: a backup, a restore, or a move to PostgreSQL. */
#pragma once

#include "auth/keys.h"

typedef enum {
    COPY_MOVED,  /* The original is never used again. */
    COPY_BACKUP, /* The original goes on, so the copy does not know all that has happened. */
} CopyKind;

/* All or nothing, as of one moment. Both are at the schema `version`. Fails unless `to` is empty.
 * `progress` may be NULL. */
bool copy_store(Db *from, Db *to, int version, CopyKind kind, Progress *progress, GError **error);

/* Writes an outlived copy to a new SQLite file, which is deleted if that fails. */
bool copy_to_file(Db *from, int version, const char *file, Progress *progress, GError **error);
