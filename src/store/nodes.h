/* The nodes that share a store, and since when each has been able to take people's answers. Each
 * call runs inside the caller's transaction. */
#pragma once

#include "db/db.h"
#include "model/config.h"

/* The same across a restart. Caller frees. */
char *nodes_own_name(const Config *config);

/* `seen_at` is now, or NEVER from a node that is leaving in good order. */
void nodes_heartbeat(Db *db, const Config *config, Instant up_since, Instant seen_at);

typedef struct {
    Instant up_since; /* All have been up since then, */
    Instant seen_at;  /* and until then at least. */
} ClusterUptime;

ClusterUptime nodes_uptime(Db *db);

/* Gives up on those that have not been heard of for a day. */
void nodes_prune(Db *db, Instant now);

/* After the clock was set back, so that no node's times are in the future. */
void nodes_reset_uptime(Db *db, Instant now);
