/* Searches requests by their columns, for audit queries and reports. Each call runs inside the
 * caller's transaction. */
#pragma once

#include "db/db.h"
#include "policy/outcome.h"
#include "store/queries/acl_filter.h"

/* A field that is NULL or zero matches every request. */
typedef struct {
    RequestId id;
    const char *agent;
    /* Someone who opened, decided, edited or reported the request, or tried to. */
    const char *person;
    const char *folded_type;
    IndexKey target;
    EnumSet outcomes;
    /* If set, the request must have a confidence within the next two limits, inclusive. */
    bool by_confidence;
    int64_t min_confidence;
    int64_t max_confidence;
    Instant since; /* Created at or after `since`, and before `until`. */
    Instant until;
} Search;

/* Returns up to `limit` ids below `*before`, newest first, as an array of RequestId. Advances
 * `*before`, or sets it to 0 at the end. The work per call is limited, so a page may be short
 * without being the last. */
GArray *search_page(Db *db, const AclFilter *acl, const Search *search, RequestId *before,
                    int limit);

/* The parts of a request that a report needs. The strings are borrowed. */
typedef struct {
    const char *agent;
    const char *type; /* NULL if the request has no action. */
    Instant created_at;
    Instant closed_at;
    Outcome outcome;
    EnumSet traits;
    int reviews;
    /* The reason for the hand-off, or NULL if the request is not a hand-off. */
    const char *handoff;
} Summary;

/* Calls `handler` for each request that matches the search's `agent`, `folded_type`, `since` and
 * `until`. It calls db_refresh_snapshot() as it goes. */
void search_summaries(Db *db, const AclFilter *acl, const Search *search,
                      void (*handler)(const Summary *summary, void *data), void *data);

/* These return the first few hundred agents or types, in sorted order, of all stored requests. */
Names search_agents(Db *db, Arena *arena);
Names search_types(Db *db, Arena *arena);

/* Whether the store has any audit entry by that person, or any request of that type. */
bool search_knows_person(Db *db, const char *person);
bool search_knows_type(Db *db, const char *folded_type);
