#include "store/sight.h"

#include "core/people.h"

#include <string.h>

const Sight sight_of_all = {.sees_all = true};

Sight sight_of(Arena *arena, const Config *config, Caller caller)
{
    const Person *person = caller.role == CALLER_PERSON ? config_person(config, caller.name) : NULL;
    if (!person)
        return (Sight){.agent = caller.role == CALLER_AGENT ? caller.name : NULL};
    Sight sight = {.sees_all = person->is_auditor};
    Names groups = names_of_table(arena, config->groups);
    const ConfigHistory *history = config->history;
    FOR_EACH_NAME(former, history ? names_of_table(arena, history->renamed_groups) : NULL)
        groups = names_with(arena, groups, former);
    FOR_EACH_NAME(group, groups)
        if (people_is_member(config, group, NULL, person))
            sight.groups = names_with(arena, sight.groups, arena_printf(arena, ",%s,", group));
    FOR_EACH_NAME(agent, names_of_table(arena, config->agents))
        if (config_agent(config, agent)->owner == person)
            sight.owned = names_with(arena, sight.owned, agent);
    return sight;
}

bool sight_covers(const Sight *sight, const char *agent, const char *audience)
{
    if (sight->sees_all || sight->agent)
        return sight->sees_all || g_str_equal(sight->agent, agent);
    FOR_EACH_NAME(group, sight->groups)
        if (strstr(audience, group))
            return true;
    return names_contain(sight->owned, agent) && strstr(audience, "," OWNER_GROUP ",");
}
