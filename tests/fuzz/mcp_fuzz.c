/* Fuzzes a line from an MCP client or server. The message that the proxy forwards must be the one
 * that the policy evaluated. */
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

/* Finds a member as a server that ignores letter case would. Asserts that at most one member
 * matches, since such a server might take the last of two. */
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

static void check_forwarded(Arena *arena, const Json *message, const char *line)
{
    const Json *forwarded = read_line(arena, line);
    g_assert(json_equal(arena, forwarded, message));
    const Json *method = get_leniently(forwarded, "method");
    if (!method || g_ascii_strcasecmp(method->text, "tools/call") != 0)
        return;

    g_assert(mcp_is_method(message, "tools/call"));
    const Json *action = json_get(mcp_request_for(arena, message, "server", "session"), "action");
    const Json *params = get_leniently(forwarded, "params");
    const Json *arguments = get_leniently(params, "arguments");
    if (!action)
        return; /* The call is nested too deeply, so it is refused. */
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
    const char *error_text = message ? mcp_validate_message(arena, message) : error->message;
    if (error_text)
        check_keeps_id(arena, message, mcp_error(arena, id, RPC_INVALID_REQUEST, error_text));
    else
        check_forwarded(arena, message, mcp_line_to_forward(arena, text, length));
    if (!message)
        return;
    check_keeps_id(arena, message, mcp_refusal(arena, id, "No."));
    check_keeps_id(arena, message, mcp_with_note(arena, message, "Changed."));
    check_keeps_id(arena, message, mcp_progress_after(arena, message, 3));
}
