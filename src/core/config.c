#include "core/config.h"

const Config *config_ref(const Config *config)
{
    arena_ref(config->arena);
    return config;
}

void config_unref(const Config *config)
{
    arena_unref(config->arena);
}

const Person *config_person(const Config *config, const char *id)
{
    return g_hash_table_lookup(config->people, id);
}

const Group *config_group(const Config *config, const char *name)
{
    return g_hash_table_lookup(config->groups, name);
}

const Channel *config_channel(const Config *config, const char *name)
{
    return g_hash_table_lookup(config->channels, name);
}

const Agent *config_agent(const Config *config, const char *id)
{
    return g_hash_table_lookup(config->agents, id);
}

const char *config_person_name(const Config *config, const char *id)
{
    const Person *person = config_person(config, id);
    return person ? person->name : id;
}

Caller config_caller(const Config *config, const Digest *key)
{
    const Caller *caller = g_hash_table_lookup(config->callers, digest_text(key).text);
    return caller ? *caller : (Caller){CALLER_NOBODY, NULL};
}

const ActionPolicy *config_action(const Config *config, const char *folded_type)
{
    if (!folded_type)
        return &config->unlisted;
    const ActionPolicy *action = g_hash_table_lookup(config->exact_actions, folded_type);
    if (action)
        return action;
    for (guint i = 0; i < config->glob_actions->len; i++) {
        action = config->glob_actions->pdata[i];
        if (g_pattern_spec_match_string(action->pattern, folded_type))
            return action;
    }
    return &config->unlisted;
}
