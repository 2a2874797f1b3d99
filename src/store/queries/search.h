/* Finds requests for the record by their columns. Each call runs inside the caller's transaction.
 */
#pragma once

#include "db/db.h"
#include "policy/outcome.h"
#include "store/queries/acl_filter.h"

/* What is NULL or zero filters nothing. */
typedef struct {
    RequestId id;
    const char *agent;
    const char *person; /* One who opened, decided, edited or reported it, or tried to. */
    const char *folded_type;
    IndexKey target;
    EnumSet outcomes;
    bool by_confidence; /* Then it must have one, between these two or equal to either. */
    int64_t min_confidence;
    int64_t max_confidence;
    Instant since; /* Made at or after this, and before `until`. */
    Instant until;
} Search;

/* Up to `limit` ids below `*before`, newest first, as an array of RequestId. Moves `*before` on, or
 * to 0 at the end. It gives up early rather than take long, so a page may be short and not the
 * last. */
GArray *search_page(Db *db, const AclFilter *acl, const Search *search, RequestId *before,
                    int limit);

/* What a report needs of one request. Its texts are borrowed. */
typedef struct {
    const char *agent;
    const char *type; /* NULL if it has no action. */
    Instant created_at;
    Instant closed_at;
    Outcome outcome;
    EnumSet traits;
    int reviews;
    const char *handoff; /* Its reason; NULL unless it is one. */
} Summary;

/* Hands over each request of the search's `agent`, `folded_type` and times. It calls
 * db_refresh_snapshot().
 */
void search_summaries(Db *db, const AclFilter *acl, const Search *search,
                      void (*take)(const Summary *summary, void *data), void *data);

/* The first few hundred of each that the store has ever had. */
Names search_agents(Db *db, Arena *arena);
Names search_types(Db *db, Arena *arena);

/* Whether the store has anything by that person, or of that type. */
bool search_knows_person(Db *db, const char *person);
bool search_knows_type(Db *db, const char *folded_type);
