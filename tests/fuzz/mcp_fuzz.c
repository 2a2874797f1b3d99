/* A line from an MCP client or server: what is passed on is what was judged. */
#include "harness.h"

#include "gate/mcp_messages.h"
#include "util/text.h"

#include <string.h>

static const Json *read_line(Arena *arena, const char *line)
{
    const Json *message = json_read(arena, line, strlen(line), 2 * JSON_OWN_DEPTH, NULL);
    g_assert(message && !strpbrk(line, "\r\n"));
    return message;
}

/* What a server that ignores letter case, and takes the last of two members, would find. */
static const Json *get_leniently(const Json *object, const char *name)
{
    const Json *found = NULL;
    FOR_EACH(member, object->members, object->length) {
        g_autofree char *folded = text_fold(member->key);
        if (!g_str_equal(folded, name))
            continue;
        g_assert(!found);
        found = &member->value;
    }
    return json_is(found, JSON_NULL) ? NULL : found;
}

static void check_passed_on(Arena *arena, const Json *message, const char *line)
{
    const Json *passed = read_line(arena, line);
    g_assert(json_equal(arena, passed, message));
    const Json *method = get_leniently(passed, "method");
    if (!method || g_ascii_strcasecmp(method->text, "tools/call") != 0)
        return;

    g_assert(mcp_is_method(message, "tools/call"));
    const Json *action = json_get(mcp_request_for(arena, message, "server", "session"), "action");
    const Json *params = get_leniently(passed, "params");
    const Json *arguments = get_leniently(params, "arguments");
    if (!action)
        return; /* Too deep, so it is refused. */
    g_assert(json_equal(arena, json_get(action, "type"), get_leniently(params, "name")));
    g_assert(json_equal(arena, json_get(action, "input"),
                        arguments ? arguments : &(Json){.type = JSON_OBJECT}));
}

static void check_keeps_id(Arena *arena, const Json *message, const char *line)
{
    g_assert(json_equal(arena, json_get(read_line(arena, line), "id"), json_get(message, "id")));
}

void fuzz(Arena *arena, const char *text, size_t length)
{
    g_autoptr(GError) error = NULL;
    const Json *message = json_read(arena, text, length, JSON_OWN_DEPTH, &error);
    const Json *id = json_get(message, "id");
    const char *fault = message ? mcp_fault_in(arena, message) : error->message;
    if (fault)
        check_keeps_id(arena, message, mcp_error(arena, id, RPC_INVALID_REQUEST, fault));
    else
        check_passed_on(arena, message, mcp_as_passed_on(arena, text, length));
    if (!message)
        return;
    check_keeps_id(arena, message, mcp_refusal(arena, id, "No."));
    check_keeps_id(arena, message, mcp_with_note(arena, message, "Changed."));
    check_keeps_id(arena, message, mcp_progress_after(arena, message, 3));
}
