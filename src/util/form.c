#include "util/form.h"

Names form_read(Arena *arena, const char *text)
{
    g_autoptr(GPtrArray) fields = g_ptr_array_new();
    g_autoptr(GError) error = NULL;
    GUriParamsIter each;
    char *name;
    char *value;
    g_uri_params_iter_init(&each, text, -1, "&", G_URI_PARAMS_WWW_FORM);
    while (g_uri_params_iter_next(&each, &name, &value, &error)) {
        g_ptr_array_add(fields, arena_take(arena, name));
        g_ptr_array_add(fields, arena_take(arena, value));
    }
    g_ptr_array_add(fields, NULL);
    return error ? NULL : arena_copy(arena, fields->pdata, fields->len * sizeof(char *));
}

const char *form_write(Arena *arena, Names fields)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (int i = 0; fields && fields[i]; i++) {
        g_string_append(out, i % 2 ? "=" : i ? "&" : "");
        g_string_append_uri_escaped(out, fields[i], NULL, FALSE);
    }
    return arena_text(arena, out->str);
}

const char *form_value(Names fields, const char *name)
{
    for (; fields && *fields; fields += 2)
        if (g_str_equal(*fields, name))
            return fields[1];
    return NULL;
}

Names form_with(Arena *arena, Names fields, const char *name, const char *value)
{
    if (!value)
        return fields;
    int count = names_count(fields);
    const char **longer = ARENA_NEW(arena, const char *, count + 3);
    for (int i = 0; i < count; i++)
        longer[i] = fields[i];
    longer[count] = name;
    longer[count + 1] = value;
    return longer;
}
