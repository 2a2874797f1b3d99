#include "render/lines.h"

#include "render/template.h"
#include "util/json_write.h"

#include <string.h>

enum {
    MAX_EARLIER_LENGTH = 200,
    MAX_INLINE_VALUE_LENGTH = 160,
    MIN_TRUNCATED_LENGTH = 16,
    LINE_OVERHEAD = 3,
    MAX_NESTED = 2000
};

Lines lines_new(Arena *arena, guint max)
{
    return (Lines){
        arena,
        arena_adopt(arena, g_array_new(FALSE, FALSE, sizeof(Line)), (GDestroyNotify)g_array_unref),
        max, false, 0};
}

static const char *visible(Arena *arena, const char *text, bool keeps_breaks)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (const char *end; keeps_breaks && (end = strchr(text, '\n')); text = end + 1) {
        text_append_visible(out, text, (size_t)(end - text));
        g_string_append_c(out, '\n');
    }
    text_append_visible(out, text, strlen(text));
    return arena_copy(arena, out->str, out->len);
}

/* Whether a string would be ambiguous without quotes, such as "900", "" or " x". */
static bool is_ambiguous(const Json *text)
{
    g_autoptr(Arena) arena = arena_new();
    g_autofree char *trimmed = text_trim(text->text);
    size_t final_break = text->length && text->text[text->length - 1] == '\n';
    return !*trimmed || strlen(trimmed) + final_break != text->length || *trimmed == '"' ||
           strstr(trimmed, "(was ") ||
           (strchr("-0123456789tfn[{", *trimmed) && json_read_own(arena, trimmed));
}

static const char *value_text(Arena *arena, const Json *value)
{
    g_autoptr(Arena) scratch = arena_new();
    bool is_bare = json_is(value, JSON_STRING) && !is_ambiguous(value);
    return visible(arena, is_bare ? value->text : json_canonical(scratch, value), is_bare);
}

static const char *label_text(Arena *arena, const char *label)
{
    g_autoptr(Arena) scratch = arena_new();
    bool is_bare = *label && !strpbrk(label, ":\"| ");
    return visible(
        arena, is_bare ? label : json_canonical(scratch, json_new_string(scratch, label)), false);
}

/* Returns the earlier value as text, or NULL if the value has not changed. */
static const char *describe_earlier(Arena *arena, const Json *value, const Json *earlier)
{
    if (value == earlier)
        return NULL;
    g_autoptr(Arena) scratch = arena_new();
    const char *was = earlier ? json_canonical(scratch, earlier) : "absent";
    if (g_str_equal(was, json_canonical(scratch, value)))
        return NULL;
    g_autofree char *shortened = text_shorten(was, MAX_EARLIER_LENGTH);
    return visible(arena, shortened, false);
}

/* Whether every change to an object or array can be shown on its members, which requires that none
 * was removed. */
static bool keeps_its_members(const Json *value, const Json *earlier)
{
    if (!json_is(earlier, value->type) ||
        (value->type == JSON_ARRAY && earlier->length > value->length))
        return false;
    for (uint32_t i = 0; value != earlier && value->type == JSON_OBJECT && i < earlier->length; i++)
        if (!json_member(value, earlier->members[i].key))
            return false;
    return true;
}

void lines_add(Lines *lines, int depth, const char *label, const Json *value, const Json *earlier)
{
    lines->is_partial |= lines->all->len >= lines->max;
    if (lines->is_partial)
        return;
    bool is_nested =
        value->type > JSON_STRING && value->length && lines->nested + value->length <= MAX_NESTED;
    Line line = {depth, label_text(lines->arena, label),
                 is_nested ? NULL : value_text(lines->arena, value), NULL};
    if (!is_nested || !keeps_its_members(value, earlier)) {
        line.was = describe_earlier(lines->arena, value, earlier);
        earlier = value;
    }
    g_array_append_val(lines->all, line);
    if (!is_nested)
        return;
    lines->nested += value->length;
    if (value->type == JSON_OBJECT)
        lines_add_members(lines, depth + 1, value, earlier, NULL);
    for (uint32_t i = 0; value->type == JSON_ARRAY && i < value->length && !lines->is_partial;
         i++) {
        g_autofree char *index = g_strdup_printf("%u", i);
        lines_add(lines, depth + 1, index, &value->items[i],
                  earlier && i < earlier->length ? &earlier->items[i] : NULL);
    }
}

void lines_add_members(Lines *lines, int depth, const Json *object, const Json *earlier,
                       Names leading)
{
    FOR_EACH_NAME(name, leading)
        if (json_member(object, name))
            lines_add(lines, depth, name, json_child(object, name), json_child(earlier, name));
    FOR_EACH(member, object->members, object->length)
        if (!lines->is_partial && !names_contain(leading, member->key))
            lines_add(lines, depth, member->key, &member->value, json_child(earlier, member->key));
}

static const char *truncate_text(Arena *arena, const char *text, size_t max)
{
    return text ? arena_take(arena, text_fit(text, max)) : NULL;
}

static size_t size_of(const Line *line, size_t max_length)
{
    size_t size = LINE_OVERHEAD + 2 * (size_t)line->depth + strnlen(line->label, max_length);
    return size + (line->value ? strnlen(line->value, max_length) : 0) +
           (line->was ? strnlen(line->was, max_length) : 0);
}

Lines lines_shorten(const Lines *lines, size_t budget)
{
    const Line *all = &g_array_index(lines->all, Line, 0);
    size_t max_length = MAX(budget, MIN_TRUNCATED_LENGTH);
    for (;; max_length = max_length * 3 / 4) {
        size_t size = 0;
        FOR_EACH(line, all, lines->all->len)
            size += size_of(line, max_length);
        if (size <= budget || max_length * 3 / 4 < MAX(budget / 8, MIN_TRUNCATED_LENGTH))
            break;
    }
    Arena *arena = lines->arena;
    Lines shortened = lines_new(arena, lines->max);
    shortened.is_partial = lines->is_partial;
    size_t size = 0;
    FOR_EACH(line, all, lines->all->len) {
        size += size_of(line, max_length);
        if (size > budget && shortened.all->len) {
            shortened.is_partial = true;
            break;
        }
        Line kept = {line->depth, truncate_text(arena, line->label, max_length),
                     truncate_text(arena, line->value, max_length),
                     truncate_text(arena, line->was, max_length)};
        g_array_append_val(shortened.all, kept);
    }
    return shortened;
}

const char *lines_text(const Lines *lines)
{
    GString *out = g_string_new(NULL);
    FOR_EACH(line, &g_array_index(lines->all, Line, 0), lines->all->len) {
        int indent = 2 * line->depth;
        g_string_append_printf(out, "%s%*s%s:", out->len ? "\n" : "", indent, "", line->label);
        bool is_block = line->value && strchr(line->value, '\n');
        g_auto(GStrv) rows = g_strsplit(line->value ? line->value : "", "\n", -1);
        FOR_EACH_NAME(row, (Names)rows)
            g_string_append_printf(out, is_block ? "\n%*s  | %s" : "%*s %s", is_block ? indent : 0,
                                   "", row);
        if (line->was)
            g_string_append_printf(out, is_block ? "\n%*s  (was %s)" : "%*s (was %s)",
                                   is_block ? indent : 0, "", line->was);
    }
    if (lines->is_partial)
        g_string_append(out, "\n...");
    return arena_take(lines->arena, g_string_free(out, FALSE));
}

/* The HTML attributes of a table, a label, a value and a long value. The first row is for web
 * pages. The second has inline styles, because email has no stylesheet. */
#define CELL "padding:6px 8px 6px 0;vertical-align:top;word-break:break-word;"
#define LABEL "text-align:left;font-weight:normal;color:#475467;border-top:1px solid #e4e7ec"
static const char *const styles[][4] = {
    {"class=\"lines\"", "", "", ""},
    {"style=\"width:100%;border-collapse:collapse;table-layout:fixed\"",
     " style=\"" CELL "width:40%;" LABEL "\"",
     " style=\"" CELL "white-space:pre-wrap;border-top:1px solid #e4e7ec\"",
     " style=\"" CELL "white-space:pre-wrap;font:14px/1.45 Menlo,Consolas,monospace\""},
};

static void append_row(GString *out, const Line *line, const char *const *style)
{
    bool is_heading = !line->value && !line->was;
    /* A long value gets the whole width, below its label. */
    bool is_long = line->value && (strchr(line->value, '\n') ||
                                   g_utf8_strlen(line->value, -1) > MAX_INLINE_VALUE_LENGTH);
    g_string_append_printf(out, "<tr%s><th scope=\"row\"%s%s>", is_long ? " class=\"long\"" : "",
                           is_long || is_heading ? " colspan=\"2\"" : "", style[1]);
    for (int level = 0; level < line->depth; level++)
        g_string_append(out, "·&nbsp;");
    escape_html(out, line->label);
    if (is_heading) {
        g_string_append(out, "</th></tr>\n");
        return;
    }
    g_string_append_printf(out, "</th>%s%s>%s<bdi>",
                           is_long ? "</tr><tr class=\"block\"><td colspan=\"2\"" : "<td",
                           style[2 + is_long], line->was ? "<mark>" : "");
    escape_html(out, line->value ? line->value : "");
    g_string_append(out, "</bdi>");
    if (line->was) {
        g_string_append(out, "</mark> <small>(was <bdi>");
        escape_html(out, line->was);
        g_string_append(out, "</bdi>)</small>");
    }
    g_string_append(out, "</td></tr>\n");
}

const char *lines_html(const Lines *lines, bool inline_styles)
{
    if (!lines->all->len)
        return "";
    GString *out = g_string_new(NULL);
    g_string_printf(out, "<table %s>\n", styles[inline_styles][0]);
    FOR_EACH(line, &g_array_index(lines->all, Line, 0), lines->all->len)
        append_row(out, line, styles[inline_styles]);
    g_string_append(out,
                    lines->is_partial ? "<tr><td colspan=\"2\">...</td></tr></table>" : "</table>");
    return arena_take(lines->arena, g_string_free(out, FALSE));
}
