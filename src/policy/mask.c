#include "policy/mask.h"

#include "policy/access.h"
#include "util/json_write.h"

#include <string.h>

enum { MAX_LISTED_PATHS = 100, MAX_LISTED_KEY_LENGTH = 80, MAX_SECRET_WORD_LENGTH = 20 };

/* One segment of a path: an object member's key, or an array item's index. */
typedef struct {
    const char *key;
    guint64 index;
} PathSegment;

static Masker masker_new(bool sees_all)
{
    return (Masker){sees_all, .paths = g_ptr_array_new(),
                    .current_path = g_array_new(FALSE, FALSE, sizeof(PathSegment)),
                    .matches = g_ptr_array_new(), .hidden = g_ptr_array_new_with_free_func(g_free)};
}

void masker_clear(Masker *masker)
{
    g_ptr_array_unref(masker->paths);
    g_array_unref(masker->current_path);
    g_ptr_array_unref(masker->matches);
    g_ptr_array_unref(masker->hidden);
}

typedef struct {
    const Config *config;
    const char *agent;
    const Person *person; /* NULL for a viewer who is in no group. */
} Viewer;

static void add_masks(Masker *masker, const Viewer *viewer, const Mask *masks, int count)
{
    FOR_EACH(mask, masks, count) {
        bool is_skipped =
            g_ptr_array_find_with_equal_func(masker->paths, mask->path, g_str_equal, NULL);
        FOR_EACH_NAME(group, viewer->person ? mask->groups : NULL)
            is_skipped |=
                access_is_member(viewer->config, group, viewer->agent, viewer->person->id);
        if (!is_skipped)
            g_ptr_array_add(masker->paths, (void *)mask->path);
    }
}

static bool added_mask_applies(const AddedMask *added, const Request *request)
{
    const char *type = request->submission->folded_type;
    if (request->id > added->last_request || !type || !g_pattern_match_simple(added->types, type))
        return false;
    FOR_EACH_NAME(other, added->except)
        if (g_pattern_match_simple(other, type))
            return false;
    return !g_str_equal(request->policy_result.policy, added->policy);
}

Masker masker_for(const Config *config, const Request *request, Caller caller)
{
    Masker masker =
        masker_new(caller.role == CALLER_AGENT && g_str_equal(caller.name, request->agent));
    if (masker.sees_all)
        return masker;
    Viewer viewer = {config, request->agent, config_person_of(config, caller)};
    add_masks(&masker, &viewer, request->policy_result.settings.masks,
              request->policy_result.settings.mask_count);
    if (!g_str_equal(request->policy_result.policy, config->digest)) {
        const ApprovalSettings *current =
            &config_action(config, request->submission->folded_type)->settings;
        add_masks(&masker, &viewer, current->masks, current->mask_count);
    }
    const ConfigHistory *history = config->history;
    FOR_EACH(added, history ? history->masks : NULL, history->mask_count)
        if (added_mask_applies(added, request))
            add_masks(&masker, &viewer, &added->mask, 1);
    return masker;
}

Masker masker_for_storage(const ApprovalSettings *settings)
{
    Masker masker = masker_new(false);
    add_masks(&masker, &(Viewer){0}, settings->masks, settings->mask_count);
    return masker;
}

/* If the first segment of `mask` matches `segment`, returns the rest of `mask`; otherwise NULL. */
static const char *match_segment(const char *mask, const PathSegment *segment)
{
    const char *rest = mask;
    if (*mask == '*') {
        rest++;
    } else if (segment->key) {
        const char *key = segment->key;
        while (*key && g_ascii_tolower(*key) == g_ascii_tolower(*rest))
            key++, rest++;
        if (*key)
            return NULL;
    } else if (!g_ascii_isdigit(*mask) ||
               g_ascii_strtoull(mask, (char **)&rest, 10) != segment->index) {
        return NULL;
    }
    return *rest == '.' ? rest + 1 : *rest ? NULL : rest;
}

/* Whether `key` ends in one of the words, whatever its letter case and punctuation. */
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
    char letters[MAX_SECRET_WORD_LENGTH];
    char *end = letters + sizeof letters;
    char *start = end;
    for (size_t length = strlen(key); length && start > letters; length--)
        if (g_ascii_isalpha(key[length - 1]))
            *--start = g_ascii_tolower(key[length - 1]);
    FOR_EACH_NAME(word, start < end ? words : NULL) {
        size_t length = strlen(word);
        if (length <= (size_t)(end - start) && word[length - 1] == end[-1] &&
            memcmp(end - length, word, length) == 0)
            return true;
    }
    return false;
}

/* The matching state at one value of the JSON tree. It is computed once for each value from its
 * parent's state, so that masking takes time linear in the size of the request. */
typedef struct {
    /* This value's entries in the masker's `matches` run from this index to the top of the
     * stack. */
    guint first_match;
    bool is_masked;
    bool has_secret_name; /* An array item inherits this from the array. */
} Position;

static void push_match(Masker *masker, const Position *position, const char *rest)
{
    for (guint i = position->first_match; i < masker->matches->len; i++)
        if (masker->matches->pdata[i] == rest)
            return;
    g_ptr_array_add(masker->matches, (void *)rest);
}

static bool is_last_segment_of_a_mask(const Masker *masker, const char *key)
{
    for (guint i = 0; i < masker->paths->len; i++) {
        const char *dot = strrchr(masker->paths->pdata[i], '.');
        if (dot && g_ascii_strcasecmp(dot + 1, key) == 0)
            return true;
    }
    return false;
}

static Position enter_segment(Masker *masker, const Position *parent, PathSegment segment)
{
    Position position = {masker->matches->len, parent->is_masked,
                         segment.key ? is_secret_name(segment.key) : parent->has_secret_name};
    g_array_append_val(masker->current_path, segment);
    for (guint i = parent->first_match; i < position.first_match; i++) {
        const char *mask = masker->matches->pdata[i];
        const char *rest = match_segment(mask, &segment);
        if (rest && *rest)
            push_match(masker, &position, rest);
        position.is_masked |= rest && !*rest;
        if (!segment.key) /* A mask that names no index covers every item of a list. */
            push_match(masker, &position, mask);
    }
    position.is_masked |=
        masker->matches_anywhere && segment.key && is_last_segment_of_a_mask(masker, segment.key);
    return position;
}

static void record_hidden(Masker *masker)
{
    if (++masker->hidden_count > MAX_LISTED_PATHS)
        return;
    GString *path = g_string_new(NULL);
    FOR_EACH(segment, &g_array_index(masker->current_path, PathSegment, 0),
             masker->current_path->len) {
        g_autofree char *name = segment->key
                                    ? text_shorten(segment->key, MAX_LISTED_KEY_LENGTH)
                                    : g_strdup_printf("%" G_GUINT64_FORMAT, segment->index);
        g_string_append_printf(path, "%s%s", path->len ? "." : "", name);
    }
    if (g_ptr_array_find_with_equal_func(masker->hidden, path->str, g_str_equal, NULL))
        g_string_free(path, TRUE);
    else
        g_ptr_array_add(masker->hidden, g_string_free(path, FALSE));
}

static void put_value(Masker *masker, const Position *position, GString *out, const char *key,
                      const Json *value);

static void put_children(Masker *masker, const Position *position, GString *out, const Json *value)
{
    bool is_object = value->type == JSON_OBJECT;
    for (uint32_t i = 0; i < value->length; i++) {
        const char *key = is_object ? value->members[i].key : NULL;
        Position child = enter_segment(masker, position, (PathSegment){key, i});
        put_value(masker, &child, out, key,
                  is_object ? &value->members[i].value : &value->items[i]);
        masker->matches->len = child.first_match;
        masker->current_path->len--;
    }
}

/* If `out` is NULL, this only counts the hidden values. */
static void put_value(Masker *masker, const Position *position, GString *out, const char *key,
                      const Json *value)
{
    /* A secret-looking name hides only scalars. Otherwise an agent could hide a whole object from
     * the approver by giving it such a name. */
    bool is_secret =
        position->has_secret_name && (json_is(value, JSON_STRING) || json_is(value, JSON_NUMBER));
    if (position->is_masked || is_secret) {
        record_hidden(masker);
        if (out)
            json_put_raw(out, key, "\"[masked]\"");
    } else if (value && value->type > JSON_STRING) {
        if (out)
            (value->type == JSON_OBJECT ? json_open_object : json_open_array)(out, key);
        put_children(masker, position, out, value);
        if (out)
            (value->type == JSON_OBJECT ? json_close_object : json_close_array)(out);
    } else if (out) {
        json_put(out, key, value);
    }
}

void masker_put(Masker *masker, GString *out, const char *key, const char *path, const Json *value)
{
    if (masker->sees_all) {
        if (out)
            json_put(out, key, value);
        return;
    }
    Position position = {0};
    g_ptr_array_extend(masker->matches, masker->paths, NULL, NULL);
    g_autofree char *names = g_strdup(path);
    for (char *rest = names; rest;) {
        PathSegment segment = {.key = strsep(&rest, ".")};
        if (g_ascii_isdigit(*segment.key) &&
            g_ascii_string_to_unsigned(segment.key, 10, 0, G_MAXUINT64, &segment.index, NULL))
            segment.key = NULL;
        position = enter_segment(masker, &position, segment);
    }
    put_value(masker, &position, out, key, value);
    g_array_set_size(masker->current_path, 0);
    g_ptr_array_set_size(masker->matches, 0);
}

bool masker_hides(Masker *masker, const char *path, const Json *value)
{
    size_t before = masker->hidden_count;
    masker_put(masker, NULL, NULL, path, value);
    return masker->hidden_count > before;
}

bool masker_hides_part_of(Masker *masker, const Request *request)
{
    const Json *fields = request->submission->fields;
    FOR_EACH(field, fields->members, fields->length)
        if (masker_hides(masker, field->key, &field->value))
            return true;
    FOR_EACH(edit, request->edits ? request->edits->items : NULL, request->edits->length)
        if (masker_hides(masker, json_get_text(edit, "path"), json_get(edit, "from")))
            return true;
    return false;
}

static void put_changes(Masker *masker, GString *out, const Json *changes)
{
    if (out)
        json_open_object(out, "changes");
    FOR_EACH(change, changes->members, changes->length)
        masker_put(masker, out, change->key, change->key, &change->value);
    if (out)
        json_close_object(out);
}

static bool contains_digest(const JsonMember *member)
{
    /* When a token is redeemed for the wrong action, the refusal's `detail` quotes both hashes. */
    return member->value.type == JSON_STRING &&
           (g_str_has_suffix(member->key, "_hash") ||
            (g_str_equal(member->key, "detail") && strstr(member->value.text, "sha256:")));
}

void masker_put_payload(Masker *masker, GString *out, const char *key, const Json *payload,
                        bool hides_digests)
{
    if (out)
        json_open_object(out, key);
    FOR_EACH(member, payload ? payload->members : NULL, payload->length) {
        const Json *value = &member->value;
        masker->matches_anywhere = names_contain(NAMES("result", "side_effects"), member->key);
        bool is_hidden = hides_digests && contains_digest(member);
        masker->hidden_count += is_hidden;
        if (g_str_equal(member->key, "changes") && value->type == JSON_OBJECT)
            put_changes(masker, out, value);
        else if (masker->matches_anywhere && value->type > JSON_STRING)
            masker_put(masker, out, member->key, "action", value);
        else if (out)
            json_put(out, member->key, is_hidden ? NULL : value);
    }
    masker->matches_anywhere = false;
    if (out)
        json_close_object(out);
}

bool masks_cover(const ApprovalSettings *settings, const char *path)
{
    g_auto(Masker) masker = masker_for_storage(settings);
    return masker_hides(&masker, path, NULL);
}
