#include "policy/access.h"

Group access_group_members(const Config *config, const char *group, const char *agent)
{
    if (!g_str_equal(group, OWNER_GROUP)) {
        const Group *found = config_group(config, group);
        return found ? *found : (Group){.name = group};
    }
    const Agent *asker = config_agent(config, agent);
    if (!asker || !asker->owner)
        return (Group){.name = group};
    return (Group){.name = group, .people = &asker->owner, .count = 1};
}

static bool group_has(const Group *group, const Person *person)
{
    FOR_EACH(member, group->people, group->count)
        if (*member == person)
            return true;
    return false;
}

bool access_is_member(const Config *config, const char *group, const char *agent,
                      const Person *person)
{
    Group members = access_group_members(config, group, agent);
    return group_has(&members, person);
}

bool access_may_act(const Config *config, const Request *request, const LadderStep *step,
                    const Person *member)
{
    FOR_EACH_NAME(alias, request->submission->on_behalf_of)
        if (names_contain(member->aliases, alias))
            return false;
    const Agent *agent = config_agent(config, request->agent);
    return !agent || agent->owner != member || g_str_equal(step->group, OWNER_GROUP);
}

bool access_decides_at(const Config *config, const Request *request, int step, const Person *person)
{
    const LadderStep *at = &request_ladder(request)->steps[step];
    return access_is_member(config, at->group, request->agent, person) &&
           access_may_act(config, request, at, person);
}

bool access_is_entitled(const Config *config, const Request *request, const Person *person)
{
    for (int step = request->first_step; person && step < request_ladder(request)->count; step++)
        if (access_decides_at(config, request, step, person))
            return true;
    return false;
}

bool access_vote_counts(const Config *config, const Request *request, const char *id)
{
    return config_person_generation(config, id) <= request->generation &&
           access_is_entitled(config, request, config_person(config, id));
}

Names access_valid_votes(Arena *arena, const Config *config, const Request *request, Names ids)
{
    Names entitled = NULL;
    FOR_EACH_NAME(id, ids)
        if (access_vote_counts(config, request, id))
            entitled = names_with(arena, entitled, id);
    return entitled;
}

bool access_has_enough_people(const Config *config, const Request *request)
{
    const Ladder *ladder = request_ladder(request);
    g_autoptr(GPtrArray) entitled = g_ptr_array_new();
    FOR_EACH(step, ladder->steps + request->first_step, ladder->count - request->first_step) {
        Group group = access_group_members(config, step->group, request->agent);
        FOR_EACH(member, group.people, group.count) {
            if (access_may_act(config, request, step, *member) &&
                !g_ptr_array_find(entitled, *member, NULL))
                g_ptr_array_add(entitled, (void *)*member);
            if ((int)entitled->len >= request->policy_result.handling.approvals)
                return true;
        }
    }
    return false;
}

bool access_may_see(const Config *config, const Request *request, Caller caller)
{
    if (caller.role == CALLER_AGENT)
        return g_str_equal(caller.name, request->agent);
    const Person *person = caller.role == CALLER_PERSON ? config_person(config, caller.name) : NULL;
    if (!person || person->is_auditor)
        return person != NULL;
    const Ladder *ladder = request_ladder(request);
    FOR_EACH(step, ladder->steps, ladder->count)
        if (access_is_member(config, step->group, request->agent, person))
            return true;
    return false;
}
