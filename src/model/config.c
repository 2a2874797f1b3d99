#include "model/config.h"

const char *const channel_type_names[] = {"slack", "email", "sms", "webhook", NULL};

const Config *config_ref(const Config *config)
{
    arena_ref(config->arena);
    return config;
}

void config_unref(const Config *config)
{
    arena_unref(config->arena);
}

void config_set_history(const Config *config, const ConfigHistory *history)
{
    ((Config *)config)->history = history;
}

int64_t config_generation(const Config *config)
{
    const ConfigHistory *history = config->history;
    return history ? history->generation : 0;
}

static int64_t generation_in(GHashTable *table, const char *name)
{
    const int64_t *generation = table ? g_hash_table_lookup(table, name) : NULL;
    return generation ? *generation : 0;
}

int64_t config_person_generation(const Config *config, const char *id)
{
    const ConfigHistory *history = config->history;
    return generation_in(history ? history->people : NULL, id);
}

int64_t config_group_generation(const Config *config, const char *name)
{
    const ConfigHistory *history = config->history;
    return generation_in(history ? history->groups : NULL, name);
}

const Person *config_person(const Config *config, const char *id)
{
    return g_hash_table_lookup(config->people, id);
}

const Group *config_group(const Config *config, const char *name)
{
    const Group *group = g_hash_table_lookup(config->groups, name);
    const ConfigHistory *history = config->history;
    const char *new_name = !group && history && history->renamed_groups
                               ? g_hash_table_lookup(history->renamed_groups, name)
                               : NULL;
    return new_name ? g_hash_table_lookup(config->groups, new_name) : group;
}

const Channel *config_channel(const Config *config, const char *name)
{
    return g_hash_table_lookup(config->channels, name);
}

const Channel *config_channel_of_type(const Config *config, ChannelType type)
{
    const Channel *channel = config_channel(config, channel_type_names[type]);
    return channel && channel->type == type ? channel : NULL;
}

static const char *address_of(const Person *person, ChannelType type)
{
    if (type == CHANNEL_SLACK)
        return person->slack;
    return type == CHANNEL_EMAIL ? person->email : person->phone;
}

const Person *config_person_at(const Config *config, ChannelType type, const char *address)
{
    GHashTableIter each;
    const Person *person;
    g_hash_table_iter_init(&each, config->people);
    while (address && g_hash_table_iter_next(&each, NULL, (void **)&person))
        if (address_of(person, type) && g_ascii_strcasecmp(address_of(person, type), address) == 0)
            return person;
    return NULL;
}

char *phone_as_dialled(const char *typed)
{
    GString *number = g_string_new(typed);
    FOR_EACH_NAME(filler, NAMES("(0)", " ", "\u00A0", "-", "–", ".", "(", ")"))
        g_string_replace(number, filler, "", 0);
    if (g_str_has_prefix(number->str, "00"))
        g_string_replace(number, "00", "+", 1);
    return g_string_free(number, FALSE);
}

const Person *config_person_named(const Config *config, const char *typed)
{
    g_autofree char *trimmed = text_trim(typed);
    g_autofree char *folded = text_fold(typed);
    g_autofree char *number = phone_as_dialled(trimmed);
    GHashTableIter each;
    const Person *person;
    g_hash_table_iter_init(&each, config->people);
    while (g_hash_table_iter_next(&each, NULL, (void **)&person)) {
        g_autofree char *id = text_fold(person->id);
        if (g_str_equal(id, folded))
            return person;
    }
    person = config_person_at(config, CHANNEL_EMAIL, trimmed);
    return person ? person : config_person_at(config, CHANNEL_SMS, number);
}

bool person_has_address(const Person *person, ChannelType type)
{
    return type == CHANNEL_WEBHOOK || address_of(person, type) ||
           (type == CHANNEL_SLACK && person->email);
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

const char *config_person_name_as_of(const Config *config, const char *id, int64_t generation)
{
    return config_person_generation(config, id) > generation ? id : config_person_name(config, id);
}

const char *config_person_identity(Arena *arena, const Config *config, const Person *person)
{
    /* Generation 0 is the id alone, as in the links that schema 1 sent out. */
    int64_t generation = config_person_generation(config, person->id);
    return generation ? arena_printf(arena, "%s:%" G_GINT64_FORMAT, person->id, generation)
                      : person->id;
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
