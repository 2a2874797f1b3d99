/* Applies access_may_see_groups() to a request's columns, so that a listing need not load the
 * requests that its caller may not see. */
#pragma once

#include "model/config.h"

typedef struct {
    bool sees_all;
    const char *agent; /* Set if the caller is an agent, so that a query can use that index. */
    const Config *config;
    Caller caller;
    Arena *arena;
    GHashTable *cache; /* Few combinations of agent and ladder exist, so each is checked once. */
} AclFilter;

extern const AclFilter acl_filter_all;

/* The filter may be used by only one thread at a time. */
AclFilter acl_filter_for(Arena *arena, const Config *config, Caller caller);

/* `audience` is the column that lists the ladder's groups, as in ",leads,finance,". */
bool acl_filter_allows(const AclFilter *acl, const char *agent, const char *audience);
