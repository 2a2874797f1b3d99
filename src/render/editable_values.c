#include "render/editable_values.h"

#include "policy/transitions/edit_rules.h"
#include "util/typed_value.h"

#include <string.h>

enum { MAX_PATH_LENGTH = 200 };

typedef struct {
    const Card *card;
    GArray *found;
    guint max;
    size_t max_length;
} EditableScan;

static bool has_only_visible(const char *text, const char *also_allowed)
{
    for (const char *at = text; *at; at = g_utf8_next_char(at))
        if (!strchr(also_allowed, *at) && !text_is_visible(g_utf8_get_char(at)))
            return false;
    return true;
}

static bool round_trips_through_form(const EditableScan *state, const Json *value)
{
    g_autofree char *trimmed = value->length <= state->max_length ? text_trim(value->text) : NULL;
    return trimmed && (*trimmed || !value->length) && strlen(value->text) == value->length &&
           !g_str_equal(trimmed, "[masked]") &&
           has_only_visible(value->text, state->card->card_context.is_page ? "\n\t" : "\n");
}

static void collect_editable(EditableScan *state, const char *parent, const char *name,
                             const Json *value)
{
    if (state->found->len == state->max || !*name ||
        strlen(parent) + strlen(name) > MAX_PATH_LENGTH || strpbrk(name, ".*[]&<>") ||
        !has_only_visible(name, ""))
        return;
    g_autofree char *path = g_strconcat(parent, *parent ? "." : "", name, NULL);
    for (uint32_t i = 0; value->type == JSON_OBJECT && i < value->length; i++)
        collect_editable(state, path, value->members[i].key, &value->members[i].value);
    for (uint32_t i = 0;
         value->type == JSON_ARRAY && i < value->length && state->found->len < state->max; i++) {
        g_autofree char *index = g_strdup_printf("%u", i);
        collect_editable(state, path, index, &value->items[i]);
    }
    if (value->type != JSON_NULL && value->type <= JSON_STRING &&
        edit_allows_path(&state->card->request->policy_result.settings, path) &&
        round_trips_through_form(state, value))
        g_array_append_vals(state->found, &(Editable){arena_text(state->card->arena, path), value},
                            1);
}

GArray *editable_values(const Card *card, guint max, size_t max_length)
{
    GArray *found = arena_adopt(card->arena, g_array_new(FALSE, FALSE, sizeof(Editable)),
                                (GDestroyNotify)g_array_unref);
    const Json *action = json_get(card->view, "action");
    if (action)
        collect_editable(&(EditableScan){card, found, max, max_length}, "", "action", action);
    return found;
}

static const Json *read_string(Arena *arena, const Json *old, const char *trimmed)
{
    g_autoptr(GString) text = g_string_new(trimmed);
    g_string_replace(text, "\r\n", "\n", 0);
    /* Forms drop leading and trailing spaces, and people add them by accident, so the original
     * value's are kept. */
    g_autofree char *old_trimmed = text_trim(old->text);
    const char *start = strstr(old->text, old_trimmed);
    g_string_prepend_len(text, old->text, start - old->text);
    g_string_append(text, start + strlen(old_trimmed));
    return json_new_string(arena, text->str);
}

const Json *editable_read(Arena *arena, const Editable *editable, const char *typed, GError **error)
{
    const Json *old = editable->value;
    g_autofree char *trimmed = text_trim(typed);
    /* An unchanged input is never rejected as ambiguous, even if it holds a number such as
     * 1.125. */
    if (g_str_equal(trimmed, old->text))
        return NULL;
    const Json *value = old->type == JSON_STRING
                            ? read_string(arena, old, trimmed)
                            : typed_value_read(arena, editable->path, old->type, trimmed, error);
    return value && !g_str_equal(value->text, old->text) ? value : NULL;
}
