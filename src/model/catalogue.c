#include "model/catalogue.h"

#include <string.h>

static const char *const entries[TEXT_COUNT] = {
    "",
#define TEXT(id, english) [TEXT_##id] = (english),
#include "model/catalogue_en.h"
#undef TEXT
};

const char *catalogue_entry(TextId id)
{
    return entries[id];
}

void catalogue_append(GString *out, TextId id, Names arguments)
{
    if (id != TEXT_NONE && out->len)
        g_string_append_c(out, ' ');
    int count = names_count(arguments);
    for (const char *at = entries[id]; *at;) {
        size_t length = strcspn(at, "{");
        g_string_append_len(out, at, (gssize)length);
        at += length;
        if (!*at)
            break;
        int index = at[1] - '1';
        if (index < count)
            g_string_append(out, arguments[index]);
        at += strlen("{1}");
    }
}

const char *catalogue_text(Arena *arena, TextId id, Names arguments)
{
    GString *out = g_string_new(NULL);
    catalogue_append(out, id, arguments);
    return arena_take(arena, g_string_free(out, FALSE));
}

bool catalogue_fail(GError **error, Problem problem, const char *field, TextId id, Names arguments)
{
    g_autoptr(GString) text = g_string_new(NULL);
    catalogue_append(text, id, arguments);
    return fail_at(error, problem, field, "%s", text->str);
}

bool catalogue_fail_about(GError **error, Problem problem, const char *field, const char *subject,
                          TextId id, Names arguments)
{
    int count = names_count(arguments);
    g_autofree const char **all = g_new0(const char *, count + 2);
    all[0] = subject;
    for (int i = 0; i < count; i++)
        all[i + 1] = arguments[i];
    return catalogue_fail(error, problem, field, id, all);
}

const char *catalogue_json_type(JsonType type)
{
    return entries[TEXT_TYPE_NULL + (int)type];
}
