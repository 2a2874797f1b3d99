/* Tells from a request's columns whether a caller may see it, so that the rest need not be loaded.
 * It agrees with access_may_see(). */
#pragma once

#include "model/config.h"

typedef struct {
    bool sees_all;
    const char *agent; /* Set if the caller is one. */
    Names groups;      /* As in `audience`: each between commas. */
    Names owned;       /* The agents whose owner they are. */
} AclFilter;

extern const AclFilter acl_filter_all;

AclFilter acl_filter_for(Arena *arena, const Config *config, Caller caller);
bool acl_filter_allows(const AclFilter *acl, const char *agent, const char *audience);
