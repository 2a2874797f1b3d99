/* Copies a whole store, between any two databases: a backup, a restore, or a move to PostgreSQL. */
#pragma once

#include "store/audit.h"
#include "store/keys.h"

typedef enum {
    COPY_MOVED,    /* The original is never used again. */
    COPY_OUTLIVED, /* The original goes on, so the copy does not know all that has happened. */
} CopyKind;

/* All or nothing, as of one moment. Both are migrated. Fails unless `to` is empty. `progress` may
 * be NULL. */
bool copy_store(Db *from, Db *to, CopyKind kind, Progress *progress, GError **error);

/* Marks a store that was brought back by other means as outlived. */
bool copy_mark_outlived(Db *db, GError **error);

/* If the store is an outlived copy, makes it safe to serve from: whatever could have been used up
 * since it was taken is void. */
bool copy_settle(Db *db, Keys *keys, GError **error);
