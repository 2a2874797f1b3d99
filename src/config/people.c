#include "config/loader.h"

#include "directory/aliases.h"

#include <string.h>

enum { MIN_KEY = 24 };

static void claim(Loader *loader, Setting setting, const char *what, const char *value,
                  const char *holder)
{
    if (!value)
        return;
    g_autofree char *folded = text_fold(value);
    char *name = arena_printf(loader->arena, "%s %s", what, folded);
    const char *other = g_hash_table_lookup(loader->holders, name);
    if (other)
        setting_refuse(setting, "%s has the same %s. A decision must be traceable to one person.",
                       other, what);
    g_hash_table_insert(loader->holders, name, (void *)holder);
}

LoadedKey load_key(Loader *loader, Setting setting, Caller holder)
{
    const char *key = setting_secret(setting);
    if (!key)
        return (LoadedKey){0};
    Digest digest = digest_of(key, strlen(key));
    bool is_digest = g_ascii_strncasecmp(key, "sha256:", 7) == 0;
    if (is_digest && !digest_parse(key, &digest))
        setting_refuse(setting, "After sha256: come 64 hexadecimal digits.");
    if (strlen(key) < MIN_KEY || !g_regex_match_simple("^[!-~]+$", key, 0, 0))
        setting_refuse(setting,
                       "A key is %d or more ASCII characters, without spaces. `okayd key` "
                       "makes one.",
                       MIN_KEY);

    char *text = arena_text(loader->arena, digest_text(&digest).text);
    claim(loader, setting, "key", text, holder.name);
    holder.name = g_intern_string(holder.name);
    g_hash_table_insert(loader->config->callers, text,
                        arena_copy(loader->arena, &holder, sizeof holder));
    return (LoadedKey){is_digest ? NULL : key, text};
}

/* An address whose variable is not needed still shows that the person has one. */
static const char *or_stand_in(Setting setting)
{
    return setting_given(setting) ? setting_place(setting) : NULL;
}

const char *load_phone(Loader *loader, Setting setting)
{
    const char *text = setting_detail(setting);
    if (!text)
        return or_stand_in(setting);
    char *number = arena_take(loader->arena, phone_as_dialled(text));
    if (!g_regex_match_simple("^\\+[1-9][0-9]{6,14}$", number, 0, 0))
        setting_refuse(setting,
                       "\"%s\" is not a phone number with its country code, such as "
                       "+15555550101.",
                       text);
    return number;
}

static const char *load_address(Setting setting, const char *pattern, const char *what)
{
    const char *text = setting_detail(setting);
    if (text && !g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_DOLLAR_ENDONLY, 0))
        setting_refuse(setting, "\"%s\" is not %s.", text, what);
    return text ? text : or_stand_in(setting);
}

static const char *load_slack_id(Loader *loader, Setting setting)
{
    const char *id = load_address(setting, "^[A-Z0-9]+$", "a Slack id, such as U024BE7LH");
    return id ? arena_take(loader->arena, g_ascii_strup(id, -1)) : NULL;
}

static void load_addresses(Loader *loader, Setting entry, Person *person)
{
    Setting email = setting_get(entry, "email");
    Setting phone = setting_get(entry, "phone");
    Setting slack = setting_get(entry, "slack");
    person->email = load_address(email, "^" EMAIL_PATTERN "$", "an email address in ASCII");
    person->phone = load_phone(loader, phone);
    person->slack = load_slack_id(loader, slack);
    claim(loader, email, "email address", person->email, person->id);
    claim(loader, phone, "phone number", person->phone, person->id);
    claim(loader, slack, "Slack id", person->slack, person->id);
}

void load_people(Loader *loader, Setting section)
{
    Settings entries = load_named(section);
    FOR_EACH(entry, entries.items, entries.count) {
        setting_allow_keys(
            *entry, NAMES("name", "key", "email", "phone", "slack", "roles", "calendar", "away"));
        Person *person = ARENA_NEW(loader->arena, Person, 1);
        const char *name = setting_text(setting_get(*entry, "name"));
        person->id = entry->name;
        person->name = name ? name : person->id;
        LoadedKey key =
            load_key(loader, setting_get(*entry, "key"), (Caller){CALLER_PERSON, person->id});
        person->key = key.text;
        person->key_digest = key.digest;
        load_addresses(loader, *entry, person);
        person->aliases = aliases_of_person(loader->arena, person->id, name, person->email,
                                            person->phone, person->slack);
        person->schedule.calendar =
            setting_lookup(setting_get(*entry, "calendar"), loader->calendars, "calendar");
        person->schedule.away = load_days(loader, setting_get(*entry, "away"));
        Settings roles = setting_items(setting_get(*entry, "roles"));
        FOR_EACH(role, roles.items, roles.count)
            person->is_auditor |= setting_keyword(*role, NAMES("auditor"), -1) == 0;
        g_hash_table_insert(loader->config->people, (void *)person->id, person);
    }
}

static void load_members(Loader *loader, Setting list, Group *group)
{
    Settings members = setting_items(list);
    const Person **people = ARENA_NEW(loader->arena, const Person *, members.count);
    group->people = people;
    if (!members.count)
        setting_refuse(list, "A group needs at least one person.");
    FOR_EACH(member, members.items, members.count) {
        const Person *person = setting_lookup(*member, loader->config->people, "person");
        if (!person)
            return;
        FOR_EACH(earlier, people, group->count)
            if (*earlier == person)
                setting_refuse(*member, "%s is in this group twice.", person->id);
        people[group->count++] = person;
    }
}

void load_groups(Loader *loader, Setting section)
{
    Settings entries = load_named(section);
    FOR_EACH(entry, entries.items, entries.count) {
        if (keyword_find(NAMES(OWNER_GROUP), entry->name) == 0)
            setting_refuse(*entry, "This group is built in: it is the asking agent's owner.");
        setting_allow_keys(*entry, NAMES("people", "calendar", "slack_channel"));
        Group *group = ARENA_NEW(loader->arena, Group, 1);
        group->name = entry->name;
        group->calendar =
            setting_lookup(setting_get(*entry, "calendar"), loader->calendars, "calendar");
        group->slack_channel = load_slack_id(loader, setting_get(*entry, "slack_channel"));
        load_members(loader, setting_need(*entry, "people"), group);
        g_hash_table_insert(loader->config->groups, (void *)group->name, group);
    }
}

const char *load_group_name(Loader *loader, Setting setting)
{
    const char *name = setting_text(setting);
    if (name && keyword_find(NAMES(OWNER_GROUP), name) == 0)
        return OWNER_GROUP;
    const Group *group = setting_lookup(setting, loader->config->groups, "group");
    return group ? group->name : NULL;
}
