#include "cli/print.h"

#include "base/json_write.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

enum { LABEL_WIDTH = 14 };

void print_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *visible = text_visible(line);
    puts(visible);
}

void print_field(const char *label, const char *text)
{
    if (text)
        print_line("  %s%*s %s", label, (int)MAX(LABEL_WIDTH - g_utf8_strlen(label, -1), 1), "",
                   text);
}

void print_json(const char *json)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (; *json; json = g_utf8_next_char(json)) {
        gunichar code = g_utf8_get_char(json);
        if (text_is_visible(code) || code < ' ')
            g_string_append_unichar(out, code);
        else if (code > 0xFFFF)
            g_string_append_printf(out, "\\u%04x\\u%04x", 0xD7C0 + (code >> 10),
                                   0xDC00 + (code & 0x3FF));
        else
            g_string_append_printf(out, "\\u%04x", code);
    }
    puts(out->str);
}

char *print_join(const Json *list, const char *last)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    for (uint32_t i = 0; json_is(list, JSON_ARRAY) && i < list->length; i++)
        if (list->items[i].type == JSON_STRING)
            g_ptr_array_add(texts, (void *)list->items[i].text);
    g_ptr_array_add(texts, NULL);
    return names_join((Names)texts->pdata, last);
}

static Instant instant_at(const Json *view, const char *key)
{
    const char *text = json_get_text(view, key);
    Instant at = 0;
    return text && instant_parse(text, NULL, &at) ? at : 0;
}

char *print_time_left(const Json *view, const char *key)
{
    Duration left = instant_at(view, key) - instant_now();
    return duration_describe(MAX(left, 0));
}

/* Text goes bare unless it could be taken for something else: then it is in JSON's quotes. */
static const char *unambiguous(Arena *arena, const Json *value)
{
    if (!json_is(value, JSON_STRING))
        return json_canonical(arena, value);
    g_autofree char *trimmed = text_trim(value->text);
    g_autofree char *visible = text_visible(value->text);
    bool is_plain = value->length && strlen(trimmed) == value->length &&
                    g_str_equal(visible, value->text) && *value->text != '"' &&
                    !json_read_own(arena, value->text);
    return is_plain ? value->text : json_canonical(arena, value);
}

/* One line for each scalar, labelled with its path. */
static void print_value(GString *path, const char *name, const Json *value)
{
    size_t parent = path->len;
    g_string_append_printf(path, strpbrk(name, ". ") || !*name ? "%s\"%s\"" : "%s%s",
                           parent ? "." : "", name);
    if (value->type == JSON_OBJECT && value->length) {
        FOR_EACH(member, value->members, value->length)
            print_value(path, member->key, &member->value);
    } else if (value->type == JSON_ARRAY && value->length) {
        for (uint32_t i = 0; i < value->length; i++) {
            g_autofree char *index = g_strdup_printf("%u", i);
            print_value(path, index, &value->items[i]);
        }
    } else {
        g_autoptr(Arena) arena = arena_new();
        print_field(path->str, unambiguous(arena, value));
    }
    g_string_truncate(path, parent);
}

/* The members of `object` that are named, in that order, under a heading if there are any. */
static void print_members(const char *heading, const Json *object, Names names)
{
    g_autoptr(GString) path = g_string_new(NULL);
    FOR_EACH_NAME(name, names) {
        const JsonMember *member = json_member(object, name);
        if (member && heading)
            printf("\n%s\n", (const char *)g_steal_pointer(&heading));
        if (member)
            print_value(path, name, &member->value);
    }
}

static void print_action(const Json *action)
{
    Names leading = NAMES("type", "description", "amount", "currency", "target");
    if (!json_is(action, JSON_OBJECT))
        return;
    print_members("Action", action, leading);
    g_autoptr(GString) path = g_string_new(NULL);
    FOR_EACH(member, action->members, action->length)
        if (!names_contain(leading, member->key))
            print_value(path, member->key, &member->value);
}

static void print_edits(Arena *arena, const Json *edits)
{
    if (!json_is(edits, JSON_ARRAY))
        return;
    puts("\nChanges");
    FOR_EACH(edit, edits->items, edits->length)
        print_line("  %s: %s -> %s, by %s", unambiguous(arena, json_get(edit, "path")),
                   json_canonical(arena, json_get(edit, "from")),
                   json_canonical(arena, json_get(edit, "to")),
                   unambiguous(arena, json_get(edit, "by")));
}

static void print_time(const char *label, const Json *view, const char *key)
{
    Instant at = instant_at(view, key);
    if (!at)
        return;
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    g_autofree char *local = instant_describe(at, zone);
    g_autofree char *left = print_time_left(view, key);
    g_autofree char *text =
        at > instant_now() ? g_strdup_printf("%s, in %s", local, left) : g_strdup(local);
    print_field(label, text);
}

static void print_list(const char *label, const Json *list)
{
    g_autofree char *text = print_join(list, "and");
    print_field(label, *text ? text : NULL);
}

static void print_prospects(const Json *view)
{
    print_field("urgency", json_get_text(view, "urgency"));
    print_time("queued until", view, "queued_until");
    print_time("expires", view, "expires_at");
    print_list("waiting for", json_get(view, "waiting_for"));
    const Json *approvals = json_get(view, "approvals");
    if (json_get_int(approvals, "needed") > 1)
        print_field("approvals", json_get(approvals, "needed")->text);
    print_list("approved by", json_get(approvals, "by"));
    print_field("escalated", json_get_text(view, "escalation_comment"));
    print_field("why", json_get_text(view, "why"));
}

void print_view(const Json *view)
{
    g_autoptr(Arena) arena = arena_new();
    bool is_pending = g_strcmp0(json_get_text(view, "status"), "pending") == 0;
    print_line("%s is %s (%s, version %d)", unambiguous(arena, json_get(view, "id")),
               unambiguous(arena, json_get(view, "status")),
               unambiguous(arena, json_get(view, "kind")), (int)json_get_int(view, "version"));
    if (!is_pending)
        print_line("%s", json_get_text(view, "message") ? json_get_text(view, "message") : "");
    print_members("Question", view, NAMES("question", "choices"));
    print_members("Hand-off", json_get(view, "handoff"),
                  NAMES("summary", "reason", "steps", "tokens", "recent_actions"));
    print_action(json_get(view, "action"));
    print_edits(arena, json_get(view, "edits"));

    puts("\nRequest");
    print_field("from", json_get_text(view, "agent_id"));
    print_field("on behalf of", json_get_text(view, "on_behalf_of"));
    print_field("risk", json_get_text(view, "risk"));
    if (is_pending)
        print_prospects(view);
    print_time("decided", json_get(view, "decision"), "at");
    print_time("redeemed", view, "redeemed_at");
    print_field("execution", json_get_text(view, "execution"));
    print_list("masked", json_get(view, "masked"));
    print_field("token", json_get_text(view, "token"));
    print_members("The agent's claims", view,
                  NAMES("reasoning", "impact", "reversible", "confidence", "signals", "assumptions",
                        "supporting_data", "usage"));
}
