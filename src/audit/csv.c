#include "audit/csv.h"

#include "util/json_write.h"
#include "util/text.h"

#include <string.h>

/* Excel moves any text past 32,767 characters of a cell into a new row. */
enum { MAX_CELL_LENGTH = 30000 };

/* Each column's heading, and its path in the audit record if that differs from the heading. */
static const char *const columns[][2] = {
    {"id"},
    {"created_at"},
    {"agent", "agent_id"},
    {"agent_version"},
    {"request_id"},
    {"session_id"},
    {"on_behalf_of"},
    {"kind"},
    {"type"},
    {"target", "action.target"},
    {"amount", "action.amount"},
    {"currency", "action.currency"},
    {"outcome"},
    {"reason"},
    {"route"},
    {"rule"},
    {"risk"},
    {"routing_reason"},
    {"confidence"},
    {"decided_by", "decision.by"},
    {"decided_via", "decision.via"},
    {"decided_at", "decision.at"},
    {"seconds_to_decision"},
    {"comment", "decision.comment"},
    {"answer", "decision.answer"},
    {"edits"},
    {"version"},
    {"redeemed_at"},
    {"execution", "execution.status"},
    {"result", "execution.result"},
    {"side_effects", "execution.side_effects"},
    {"incident"},
    {"erased_at"},
    {"policy"},
    {"action_hash"},
    {"action"},
};

/* Writes a quoted cell that a spreadsheet will not run as a formula. Text after a semicolon is
 * escaped too, because some spreadsheets split at semicolons and ignore quotes inside a cell. */
static void put_escaped_cell(GString *out, const char *text)
{
    bool may_start_cell = true;
    g_string_append_c(out, '"');
    for (; *text; text++) {
        if (may_start_cell && strchr("=+-@", *text))
            g_string_append_c(out, '\'');
        if (*text == '"')
            g_string_append_c(out, '"');
        g_string_append_c(out, *text);
        may_start_cell = *text == ';' || (may_start_cell && (*text == ' ' || *text == '"'));
    }
    g_string_append_c(out, '"');
}

static void put_cell(GString *out, const Json *value, bool is_list_of_names)
{
    if (!value)
        return;
    if (value->type == JSON_BOOL ||
        (value->type == JSON_NUMBER && value->length < MAX_CELL_LENGTH)) {
        g_string_append(out, value->text);
        return;
    }
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GString) visible = g_string_new(NULL);
    const char *json =
        value->type == JSON_STRING || is_list_of_names ? NULL : json_canonical(arena, value);
    FOR_EACH(name, is_list_of_names ? value->items : NULL, value->length)
        g_string_append_printf(visible, "%s%s", visible->len ? ", " : "", name->text);
    if (!is_list_of_names)
        text_append_visible(visible, json ? json : value->text,
                            json ? strlen(json) : value->length);
    put_escaped_cell(out, visible->len > MAX_CELL_LENGTH
                              ? arena_take(arena, text_fit(visible->str, MAX_CELL_LENGTH))
                              : visible->str);
}

void csv_put_heading(GString *out)
{
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        g_string_append_printf(out, "%s%s", i ? "," : "\xEF\xBB\xBF", columns[i][0]);
    g_string_append(out, "\r\n");
}

void csv_put_audit_record(GString *out, const Json *audit_record)
{
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        const char *path = columns[i][columns[i][1] != NULL];
        if (i)
            g_string_append_c(out, ',');
        put_cell(out, json_find(audit_record, path), g_str_equal(path, "decision.by"));
    }
    g_string_append(out, "\r\n");
}
