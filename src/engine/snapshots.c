#include "engine/snapshots.h"

enum { LARGEST_KEPT = 16 * 1024 };

static bool is_small(const Request *request)
{
    /* A request keeps alive the events that changed it, and these may have been large or many. */
    return !request->edits && !request->redeemed_at && !request->incident_at &&
           submission_size(request->submission) < LARGEST_KEPT;
}

GHashTable *request_table_new(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)request_unref);
}

void request_table_put(GHashTable *table, const Request *request)
{
    g_hash_table_replace(table, (void *)&request->id, (void *)request_ref(request));
}

void snapshots_note(Snapshots *snapshots, const Request *request)
{
    if (!is_small(request)) {
        g_hash_table_remove(snapshots->by_id, &request->id);
        return;
    }
    if (!snapshots_find(snapshots, request->id)) {
        g_hash_table_remove(snapshots->by_id, &snapshots->order[snapshots->next]);
        snapshots->order[snapshots->next] = request->id;
        snapshots->next = (snapshots->next + 1) % MOST_SNAPSHOTS;
    }
    request_table_put(snapshots->by_id, request);
}

const Request *snapshots_find(const Snapshots *snapshots, RequestId id)
{
    return g_hash_table_lookup(snapshots->by_id, &id);
}

void snapshots_clear(Snapshots *snapshots)
{
    g_hash_table_remove_all(snapshots->by_id);
}
