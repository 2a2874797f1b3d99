#include "store/queries/acl_filter.h"

#include "policy/access.h"

const AclFilter acl_filter_all = {.sees_all = true};

AclFilter acl_filter_for(Arena *arena, const Config *config, Caller caller)
{
    return (AclFilter){access_sees_all(config, caller),
                       caller.role == CALLER_AGENT ? caller.name : NULL,
                       config,
                       caller,
                       arena,
                       arena_new_table(arena)};
}

bool acl_filter_allows(const AclFilter *acl, const char *agent, const char *audience)
{
    if (acl->sees_all)
        return true;
    g_autofree char *key = g_strconcat(agent, audience, NULL);
    const bool *known = g_hash_table_lookup(acl->cache, key);
    if (known)
        return *known;
    g_auto(GStrv) groups = g_strsplit(audience, ",", -1);
    bool is_allowed = access_may_see_groups(acl->config, agent, (Names)groups, acl->caller);
    g_hash_table_insert(acl->cache, arena_text(acl->arena, key),
                        arena_copy(acl->arena, &is_allowed, sizeof is_allowed));
    return is_allowed;
}
