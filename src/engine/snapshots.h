/* Small requests that were committed lately, so that a wait or a decision that follows a submit
 * needs no read. They are dropped as soon as another process is known to have written.
 *
 * The loop changes them only while no batch is out, so the writer's thread may read them too. */
#pragma once

#include "core/request.h"

enum { SNAPSHOT_SLOTS = 251 };

typedef struct {
    const Request *slots[SNAPSHOT_SLOTS];
} Snapshots;

/* Call it for every request that a commit changed. */
void snapshots_note(Snapshots *snapshots, const Request *request);

/* Borrowed, or NULL. */
const Request *snapshots_find(const Snapshots *snapshots, RequestId id);
void snapshots_clear(Snapshots *snapshots);
