/* The last few small requests that were committed, so that a wait or a decision that follows a
 * submit needs no read. They are dropped as soon as another process is known to have written.
 *
 * The loop changes them only while no batch is out, so the writer's thread may read them too. */
#pragma once

#include "core/request.h"

enum { MOST_SNAPSHOTS = 192 };

typedef struct {
    GHashTable *by_id;               /* Request */
    RequestId order[MOST_SNAPSHOTS]; /* A ring, whose oldest is at `next`. */
    int next;
} Snapshots;

/* A table of requests by id, which holds a reference to each. */
GHashTable *request_table_new(void);
void request_table_put(GHashTable *table, const Request *request);

/* Call it for every request that a commit changed. */
void snapshots_note(Snapshots *snapshots, const Request *request);

/* Borrowed, or NULL. */
const Request *snapshots_find(const Snapshots *snapshots, RequestId id);
void snapshots_clear(Snapshots *snapshots);
