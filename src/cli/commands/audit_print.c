/* Prints audit records for a terminal. */
#include "cli/commands/audit.h"

#include "console/print.h"
#include "render/card.h"
#include "util/json_write.h"

#include <stdio.h>
#include <string.h>

enum { MAX_DETAIL_LENGTH = 200 };

static const int widths[] = {17, 16, 14, 20, 18, 18, 5, 0};

static const char *time_at(Arena *arena, const Json *object, const char *key, GTimeZone *zone,
                           const char *format)
{
    Instant at = 0;
    instant_parse(json_get_text(object, key), NULL, &at);
    return arena_take(arena, instant_format(at, zone, format));
}

static const char *format_value(Arena *arena, const Json *value)
{
    if (!value)
        return "";
    bool is_names = value->type == JSON_ARRAY;
    FOR_EACH(item, is_names ? value->items : NULL, value->length)
        is_names &= item->type == JSON_STRING;
    return is_names                     ? arena_take(arena, print_join(value, "and"))
           : value->type <= JSON_STRING ? value->text
                                        : json_canonical(arena, value);
}

static const char *time_taken(Arena *arena, const Json *audit_record)
{
    return json_get(audit_record, "seconds_to_decision")
               ? arena_take(arena, duration_describe(
                                       json_get_int(audit_record, "seconds_to_decision") * SECOND))
               : "";
}

void audit_print_heading(void)
{
    print_row(NAMES("ID", "MADE", "AGENT", "TYPE", "TARGET", "OUTCOME", "TOOK", "BY"), widths);
}

void audit_print_row(const Json *audit_record, GTimeZone *zone)
{
    g_autoptr(Arena) arena = arena_new();
    const char *by = format_value(arena, json_find(audit_record, "decision.by"));
    const char *notes = arena_printf(
        arena, "%s%s%s%s", *by ? by : format_value(arena, json_get(audit_record, "rule")),
        g_strcmp0(json_get_text(json_get(audit_record, "execution"), "status"), "failed")
            ? ""
            : " (failed)",
        json_get_bool(audit_record, "incident") ? " (incident)" : "",
        json_get(audit_record, "erased_at") ? " (erased)" : "");
    print_row(NAMES(json_get_text(audit_record, "id"),
                    time_at(arena, audit_record, "created_at", zone, "%Y-%m-%d %H:%M"),
                    json_get_text(audit_record, "agent_id"),
                    json_get_text(audit_record, json_get(audit_record, "type") ? "type" : "kind"),
                    format_value(arena, json_find(audit_record, "action.target")),
                    json_get_text(audit_record, "outcome"), time_taken(arena, audit_record),
                    notes + (*notes == ' ')),
              widths);
}

/* The payload members to show, in order, each with its format. */
static const char *const details[][2] = {
    {"decision", "%s"},
    {"status", "%s"},
    {"code", "%s"},
    {"to", "to %s"},
    {"group", "%s"},
    {"route", "route %s"},
    {"rule", "rule \"%s\""},
    {"version", "v%s"},
    {"via", "via %s"},
    {"people", "at work: %s"},
    {"shown", "shown %s"},
    {"masked", "masked %s"},
    {"scope", "scope %s"},
    {"grant", "grant %s"},
    {"until", "until %s"},
    {"reason", "%s"},
    {"changes", "%s"},
    {"answer", "\"%s\""},
    {"comment", "\"%s\""},
    {"not_needed", "not needed: %s"},
    {"result", "result %s"},
    {"side_effects", "side effects %s"},
    {"detail", "%s"},
    {"cause", "by %s"},
    {"voters", "%s: replaced, or no longer enough under the new configuration"},
};

static const char *describe(Arena *arena, const Json *entry)
{
    const Json *payload = json_get(entry, "payload");
    const char *actor = json_get_text(entry, "actor");
    g_autoptr(GString) out =
        g_string_new(actor && strchr(actor, ':') ? strchr(actor, ':') + 1 : NULL);
    bool needs_comma = false;
    if (g_strcmp0(json_get_text(payload, "purpose"), "update") == 0) {
        g_string_append(out, "an update");
        needs_comma = true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(details); i++) {
        const char *text = format_value(arena, json_get(payload, details[i][0]));
        if (!*text)
            continue;
        g_autoptr(GString) part = g_string_new(details[i][1]);
        g_string_replace(part, "%s", arena_take(arena, text_shorten(text, MAX_DETAIL_LENGTH)), 1);
        g_string_append_printf(out, "%s%s", needs_comma ? ", " : out->len ? ": " : "", part->str);
        needs_comma = true;
    }
    return arena_text(arena, out->str);
}

static void print_entries(Arena *arena, const Json *audit_record, GTimeZone *zone)
{
    const Json *entries = json_get(audit_record, "entries");
    const char *last_day = "";
    FOR_EACH(entry, entries->items, entries->length) {
        const char *day = time_at(arena, entry, "at", zone, "%a %-d %b %Y (%Z)");
        if (!g_str_equal(day, last_day))
            printf("\n%s\n", last_day = day);
        print_row(NAMES("", time_at(arena, entry, "at", zone, "%H:%M:%S"),
                        json_get_text(entry, "type"), describe(arena, entry)),
                  (const int[]){0, 8, 16, 0});
    }
    if (json_get(audit_record, "entries_left_out"))
        print_line("  And %s more refusals, failures and incidents: see `okayd audit export`.",
                   json_get(audit_record, "entries_left_out")->text);
}

void audit_print_history(const Json *audit_record, GTimeZone *zone)
{
    g_autoptr(Arena) arena = arena_new();
    const char *took = time_taken(arena, audit_record);
    print_line("%s: %s%s%s", json_get_text(audit_record, "id"),
               json_get_text(audit_record, "outcome"), *took ? ", after " : "", took);
    CardLines lines = card_lines(arena, audit_record, G_MAXUINT);
    print_lines(arena_printf(arena, "Asked (%s, version %s)", json_get_text(audit_record, "kind"),
                             json_get(audit_record, "version")->text),
                &lines.subject);
    putchar('\n');
    static const char *const fields[][2] = {
        {"agent", "agent_id"},          {"agent version", "agent_version"},
        {"session", "session_id"},      {"on behalf of", "on_behalf_of"},
        {"confidence", "confidence"},   {"risk", "risk"},
        {"why", "routing_reason"},      {"policy", "policy"},
        {"action hash", "action_hash"}, {"erased", "erased_at"}};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (json_get(audit_record, fields[i][1]))
            print_field(fields[i][0], format_value(arena, json_get(audit_record, fields[i][1])));
    print_entries(arena, audit_record, zone);
}
