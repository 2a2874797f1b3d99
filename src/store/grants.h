/* The index of grants that have not been ended. The request that gave a grant holds its details.
 * Each call runs inside the caller's transaction. Times are steady times: see clock.h. */
#pragma once

#include "db/db.h"
#include "policy/transition.h"

/* Fills in the facts about grants. */
void grants_load_facts(Db *db, Facts *facts);

/* Saves the grant that the transition gave, used or ended. */
void grants_save(Db *db, const Transition *transition);

/* The grants that have not expired, as an array of RequestId. */
GArray *grants_active(Db *db, Instant steady_now);

typedef struct {
    const Request *request;
    int64_t uses;
} ListedGrant;

typedef struct {
    ListedGrant *grants;
    int count;
    RequestId next; /* The `after` of the next page, or 0. */
} GrantPage;

/* The active grants that the caller may see, newest first. `after` is 0 for the first page. */
GrantPage grants_list(Db *db, Arena *arena, const Config *config, Caller caller, RequestId after);

/* Deletes grants that expired over a day ago. Until then, their last tokens can be redeemed. */
void grants_prune(Db *db, Instant steady_now);
