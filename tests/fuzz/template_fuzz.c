/* Fuzzes an operator's template. Values must stay escaped, and any card template that loads must
 * show the action. */
#include "harness.h"

#include "render/mustache.h"
#include "render/template.h"

#include <string.h>

/* This marker is not valid UTF-8, so no template can contain it. */
#define ACTION "\xFF"

/* Lists have only one item, because with more, each nested section would multiply the output. */
static const char *render(Arena *arena, const Templates *templates, const char *value)
{
    const char *vars = arena_printf(
        arena, "{\"a\":\"%1$s\",\"b\":[{\"a\":\"%1$s\",\"c\":1}],\"c\":false,\"type\":\"%1$s\"}",
        value);
    TemplateInput input = {json_read_own(arena, vars), escape_html,
                           (RenderedVariable[]){{"action", ACTION}, {0}}};
    return template_render(arena, templates, "sms.txt", &input);
}

static int count_markup(const char *text)
{
    int count = 0;
    for (; *text; text++)
        count += strchr("<>\"'\r", *text) != NULL;
    return count;
}

static void check_escaping(Arena *arena, const char *text, const Node *node)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(by_name, "sms.txt", (void *)node);
    Templates alone = {arena, by_name};
    const char *plain = render(arena, &alone, "x");
    g_assert_cmpint(count_markup(render(arena, &alone, "<b '\\\"\\r>")), ==, count_markup(plain));
    if (!strstr(text, "{{"))
        g_assert_cmpstr(plain, ==, g_strstrip(arena_text(arena, text)));
}

void fuzz(Arena *arena, const char *text, size_t length G_GNUC_UNUSED)
{
    if (!g_utf8_validate(text, -1, NULL))
        return;
    g_autoptr(GError) error = NULL;
    const Node *node = mustache_parse(arena, "sms.txt", 1, text, &error);
    if (!node) {
        check_problem(arena, error);
        return;
    }
    /* Only the loader refuses a template that includes itself. */
    if (!strstr(text, "sms.txt"))
        check_escaping(arena, text, node);

    contents_of_every_file = text; /* The folder holds one file, sms.txt. */
    g_autoptr(TemplatesRef) loaded = templates_load("tests/fuzz/seeds/template", &error);
    if (loaded)
        g_assert(strstr(render(arena, loaded, "x"), ACTION));
    else
        g_assert(strstr(error->message, ".txt:") || strstr(error->message, ".html:"));
}
