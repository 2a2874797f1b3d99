#include "core/mask.h"

#include "base/json_write.h"
#include "core/people.h"

#include <string.h>

enum { MOST_LISTED = 100, LONGEST_LISTED = 80 };

/* One part of a path: a member's key, or an item's index. */
typedef struct {
    const char *key;
    guint64 index;
} Part;

static void add_masks(Masker *masker, const Config *config, const Request *request,
                      const Person *person, const Handling *handling)
{
    FOR_EACH(mask, handling->masks, handling->mask_count) {
        bool may_see = false;
        FOR_EACH_NAME(group, mask->groups)
            may_see |= person && people_is_member(config, group, request->agent, person);
        if (!may_see)
            g_ptr_array_add(masker->paths, (void *)mask->path);
    }
}

Masker masker_for(const Config *config, const Request *request, Caller viewer)
{
    Masker masker = {
        .sees_all = viewer.role == CALLER_AGENT && g_str_equal(viewer.name, request->agent),
        .paths = g_ptr_array_new(),
        .trail = g_array_new(FALSE, FALSE, sizeof(Part)),
        .hidden = g_ptr_array_new_with_free_func(g_free),
    };
    if (masker.sees_all)
        return masker;
    const Person *person = viewer.role == CALLER_PERSON ? config_person(config, viewer.name) : NULL;
    add_masks(&masker, config, request, person, &request->terms.handling);
    if (!g_str_equal(request->terms.policy, config->digest))
        add_masks(&masker, config, request, person,
                  &config_action(config, request->submission->folded_type)->handling);
    return masker;
}

void masker_clear(Masker *masker)
{
    g_ptr_array_unref(masker->paths);
    g_array_unref(masker->trail);
    g_ptr_array_unref(masker->hidden);
}

/* What is left of `mask` after the name that matches `part`; NULL if it does not match. */
static const char *after_part(const char *mask, const Part *part)
{
    const char *rest = mask;
    if (*mask == '*') {
        rest++;
    } else if (part->key) {
        const char *key = part->key;
        while (*key && g_ascii_tolower(*key) == g_ascii_tolower(*rest))
            key++, rest++;
        if (*key)
            return NULL;
    } else if (!g_ascii_isdigit(*mask) ||
               g_ascii_strtoull(mask, (char **)&rest, 10) != part->index) {
        return NULL;
    }
    return *rest == '.' ? rest + 1 : *rest ? NULL : rest;
}

/* A mask that names no index covers every item of a list. */
static bool covers(const char *mask, const Part *parts, guint count)
{
    if (!*mask || !count)
        return !*mask;
    const char *rest = after_part(mask, parts);
    return (rest && covers(rest, parts + 1, count - 1)) ||
           (!parts->key && covers(mask, parts + 1, count - 1));
}

/* Whether `key` ends in `word`, whatever its letter case and punctuation. */
static bool ends_in(const char *key, size_t length, const char *word)
{
    size_t left = strlen(word);
    while (left && length) {
        char letter = key[--length];
        if (g_ascii_isalpha(letter) && g_ascii_tolower(letter) != word[--left])
            return false;
    }
    return !left;
}

static bool is_secret_name(const char *key)
{
    static const char *const words[] = {"password",
                                        "passwd",
                                        "passphrase",
                                        "secret",
                                        "apikey",
                                        "accesskey",
                                        "secretkey",
                                        "privatekey",
                                        "token",
                                        "credential",
                                        "credentials",
                                        "authorization",
                                        "cookie",
                                        "passwords",
                                        "secrets",
                                        "apikeys",
                                        "passwordconfirmation",
                                        "passwordconfirm",
                                        "passwordhash",
                                        "secretvalue",
                                        "secretstring",
                                        "tokenvalue",
                                        NULL};
    size_t length = strlen(key);
    FOR_EACH_NAME(word, words)
        if (ends_in(key, length, word))
            return true;
    return false;
}

static bool ends_like(const char *mask, const Part *part)
{
    const char *dot = strrchr(mask, '.');
    return part->key && dot && g_ascii_strcasecmp(dot + 1, part->key) == 0;
}

bool masks_cover(const Handling *handling, const char *object, const char *member)
{
    FOR_EACH(mask, handling->masks, handling->mask_count)
        if (covers(mask->path, (Part[]){{.key = object}, {.key = member}}, 2))
            return true;
    return false;
}

static bool is_masked(const Masker *masker, const Json *value)
{
    const Part *parts = &g_array_index(masker->trail, Part, 0);
    guint count = masker->trail->len;
    for (guint i = 0; i < masker->paths->len; i++)
        if (covers(masker->paths->pdata[i], parts, count) ||
            (masker->is_echo && ends_like(masker->paths->pdata[i], &parts[count - 1])))
            return true;
    /* Scalars only: a whole object cannot be hidden from its approver by giving it such a name. */
    if (!json_is(value, JSON_STRING) && !json_is(value, JSON_NUMBER))
        return false;
    while (count > 1 && !parts[count - 1].key)
        count--; /* An item goes by the name of its list. */
    return parts[count - 1].key && is_secret_name(parts[count - 1].key);
}

static void list_hidden(Masker *masker)
{
    if (masker->hidden->len == MOST_LISTED)
        return;
    GString *path = g_string_new(NULL);
    FOR_EACH(part, &g_array_index(masker->trail, Part, 0), masker->trail->len) {
        g_autofree char *name = part->key ? text_shorten(part->key, LONGEST_LISTED)
                                          : g_strdup_printf("%" G_GUINT64_FORMAT, part->index);
        g_string_append_printf(path, "%s%s", path->len ? "." : "", name);
    }
    if (g_ptr_array_find_with_equal_func(masker->hidden, path->str, g_str_equal, NULL))
        g_string_free(path, TRUE);
    else
        g_ptr_array_add(masker->hidden, g_string_free(path, FALSE));
}

static void put(Masker *masker, GString *out, const char *key, const Json *value);

static void put_child(Masker *masker, GString *out, Part part, const Json *value)
{
    g_array_append_val(masker->trail, part);
    put(masker, out, part.key, value);
    g_array_set_size(masker->trail, masker->trail->len - 1);
}

static void put(Masker *masker, GString *out, const char *key, const Json *value)
{
    if (is_masked(masker, value)) {
        list_hidden(masker);
        json_put_text(out, key, "[masked]");
    } else if (json_is(value, JSON_OBJECT)) {
        json_open_object(out, key);
        FOR_EACH(member, value->members, value->length)
            put_child(masker, out, (Part){.key = member->key}, &member->value);
        json_close_object(out);
    } else if (json_is(value, JSON_ARRAY)) {
        json_open_array(out, key);
        for (uint32_t i = 0; i < value->length; i++)
            put_child(masker, out, (Part){.index = i}, &value->items[i]);
        json_close_array(out);
    } else {
        json_put(out, key, value);
    }
}

void masker_put(Masker *masker, GString *out, const char *key, const char *path, const Json *value)
{
    if (masker->sees_all) {
        json_put(out, key, value);
        return;
    }
    g_autofree char *names = g_strdup(path);
    for (char *rest = names; rest;) {
        Part part = {.key = strsep(&rest, ".")};
        if (g_ascii_isdigit(*part.key) &&
            g_ascii_string_to_unsigned(part.key, 10, 0, G_MAXUINT64, &part.index, NULL))
            part.key = NULL;
        g_array_append_val(masker->trail, part);
    }
    put(masker, out, key, value);
    g_array_set_size(masker->trail, 0);
}
