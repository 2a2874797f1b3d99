/* Leases on work that only one node should do. Each call runs inside the caller's transaction. */
#pragma once

#include "db/db.h"
#include "util/instant.h"

/* Takes or renews the lease for `span`. Returns false if another node still holds it. */
bool lease_acquire(Db *db, const char *name, const char *node, Duration span, Instant now);
