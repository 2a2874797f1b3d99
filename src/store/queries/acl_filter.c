#include "store/queries/acl_filter.h"

#include "policy/access.h"

#include <string.h>

const AclFilter acl_filter_all = {.sees_all = true};

AclFilter acl_filter_for(Arena *arena, const Config *config, Caller caller)
{
    const Person *person = caller.role == CALLER_PERSON ? config_person(config, caller.name) : NULL;
    if (!person)
        return (AclFilter){.agent = caller.role == CALLER_AGENT ? caller.name : NULL};
    AclFilter acl = {.sees_all = person->is_auditor};
    Names groups = names_of_table(arena, config->groups);
    const ConfigHistory *history = config->history;
    FOR_EACH_NAME(former, history ? names_of_table(arena, history->renamed_groups) : NULL)
        groups = names_with(arena, groups, former);
    FOR_EACH_NAME(group, groups)
        if (access_is_member(config, group, NULL, person))
            acl.groups = names_with(arena, acl.groups, arena_printf(arena, ",%s,", group));
    FOR_EACH_NAME(agent, names_of_table(arena, config->agents))
        if (config_agent(config, agent)->owner == person)
            acl.owned = names_with(arena, acl.owned, agent);
    return acl;
}

bool acl_filter_allows(const AclFilter *acl, const char *agent, const char *audience)
{
    if (acl->sees_all || acl->agent)
        return acl->sees_all || g_str_equal(acl->agent, agent);
    FOR_EACH_NAME(group, acl->groups)
        if (strstr(audience, group))
            return true;
    return names_contain(acl->owned, agent) && strstr(audience, "," OWNER_GROUP ",");
}
