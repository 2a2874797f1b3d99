/* A question to the record: who asks, and the filters that they gave. The command line and the API
 * both come through here. */
#pragma once

#include "store/queries/search.h"

#define QUERY_TIMES "since", "until", "zone"
#define QUERY_FILTERS                                                                              \
    "request", "agent", "person", "type", "target", "outcome", "min_confidence", "max_confidence", \
        QUERY_TIMES

typedef struct {
    Arena *arena;
    const Config *config;
    Caller viewer; /* Whose masks apply. */
    AclFilter acl;
    Instant now;
    GTimeZone *zone;   /* For dates without one, unless `given` names another. */
    const Json *given; /* An object of texts. */
    Search search;     /* Set by query_read(). */
} Query;

/* Inside a transaction. A filter that nothing could ever match is refused by name. */
bool query_read(Query *query, Db *db, GError **error);
