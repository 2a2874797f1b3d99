#include "engine/snapshots.h"

enum { LARGEST_KEPT = 16 * 1024 };

static bool is_small(const Request *request)
{
    /* A request keeps alive the events that changed it, and these may have been large or many. */
    return !request->edits && !request->redeemed_at && !request->incident_at &&
           submission_size(request->submission) < LARGEST_KEPT;
}

void snapshots_note(Snapshots *snapshots, const Request *request)
{
    const Request **slot = &snapshots->slots[request->id % SNAPSHOT_SLOTS];
    g_clear_pointer(slot, request_unref);
    if (is_small(request))
        *slot = request_ref(request);
}

const Request *snapshots_find(const Snapshots *snapshots, RequestId id)
{
    const Request *request = snapshots->slots[id % SNAPSHOT_SLOTS];
    return request && request->id == id ? request : NULL;
}

void snapshots_clear(Snapshots *snapshots)
{
    FOR_EACH(slot, snapshots->slots, SNAPSHOT_SLOTS)
        g_clear_pointer(slot, request_unref);
}
