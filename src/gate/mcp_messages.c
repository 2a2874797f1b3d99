#include "gate/mcp_messages.h"

#include "util/json_write.h"
#include "util/text.h"

#include <string.h>

bool mcp_is_method(const Json *message, const char *method)
{
    const char *text = json_get_text(message, "method");
    g_autofree char *folded = text ? text_fold(text) : NULL;
    return g_strcmp0(folded, method) == 0;
}

static const char *unknown_member(Arena *arena, const Json *object, Names known)
{
    FOR_EACH(member, object->members, object->length)
        if (!names_contain(known, member->key))
            return arena_printf(arena, "okayd does not pass on the member \"%s\".", member->key);
    return NULL;
}

const char *mcp_validate_message(Arena *arena, const Json *message)
{
    if (message->type != JSON_OBJECT)
        return "A message must be one JSON object: okayd does not pass on batches.";
    if (json_member(message, "method") && !json_get_text(message, "method"))
        return "A method must be a string.";
    const char *error = unknown_member(
        arena, message, NAMES("jsonrpc", "id", "method", "params", "result", "error"));
    if (error || !mcp_is_method(message, "tools/call"))
        return error;
    const Json *params = json_get(message, "params");
    if (!json_get(message, "id") || !json_get_text(params, "name"))
        return "tools/call needs an id and params.name.";
    return unknown_member(
        arena, params,
        NAMES("name", "arguments", "_meta", "task", "inputResponses", "requestState"));
}

const char *mcp_line_to_forward(Arena *arena, const char *line, size_t length)
{
    const char *start = strchr(line, '{');
    return json_compact(arena, (Span){start, length - (size_t)(start - line)});
}

static const char *end_message(Arena *arena, GString *out)
{
    json_close_object(out);
    return arena_adopt(arena, g_string_free(out, FALSE), g_free);
}

const Json *mcp_request_for(Arena *arena, const Json *call, const char *server, const char *session)
{
    const Json *params = json_get(call, "params");
    const Json *input = json_get(params, "arguments");
    GString *out = g_string_new(NULL);
    json_open_object(out, NULL);
    json_put_text(out, "session_id", session);
    json_open_object(out, "action");
    json_put(out, "type", json_get(params, "name"));
    json_put(out, "input", input ? input : &(Json){.type = JSON_OBJECT});
    json_put_text(out, "server", server);
    FOR_EACH_NAME(name, NAMES("inputResponses", "requestState"))
        if (json_get(params, name))
            json_put(out, name, json_get(params, name));
    json_close_object(out);
    return json_read_own(arena, end_message(arena, out));
}

static GString *begin_message(void)
{
    GString *out = g_string_new(NULL);
    json_open_object(out, NULL);
    json_put_text(out, "jsonrpc", "2.0");
    return out;
}

const char *mcp_error(Arena *arena, const Json *id, int code, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = begin_message();
    json_put(out, "id", id);
    json_open_object(out, "error");
    json_put_int(out, "code", code);
    json_put_text(out, "message", valid);
    json_close_object(out);
    return end_message(arena, out);
}

static void put_content(GString *out, const char *key, const Json *earlier, const char *text)
{
    json_open_array(out, key);
    for (uint32_t i = 0; earlier && i < earlier->length; i++)
        json_put(out, NULL, &earlier->items[i]);
    json_open_object(out, NULL);
    json_put_text(out, "type", "text");
    json_put_text(out, "text", text);
    json_close_object(out);
    json_close_array(out);
}

const char *mcp_refusal(Arena *arena, const Json *id, const char *text)
{
    GString *out = begin_message();
    json_put(out, "id", id);
    json_open_object(out, "result");
    put_content(out, "content", NULL, text);
    json_put_bool(out, "isError", true);
    json_put_text(out, "resultType", "complete");
    json_close_object(out);
    return end_message(arena, out);
}

const char *mcp_progress(Arena *arena, const Json *token, int progress)
{
    GString *out = begin_message();
    json_put_text(out, "method", "notifications/progress");
    json_open_object(out, "params");
    json_put(out, "progressToken", token);
    json_put_int(out, "progress", progress);
    json_put_text(out, "message", "Waiting for approval");
    json_close_object(out);
    return end_message(arena, out);
}

const char *mcp_progress_after(Arena *arena, const Json *notification, int sent)
{
    FOR_EACH_NAME(path, NAMES("params.progress", "params.total")) {
        const Json *old = json_find(notification, path);
        double shifted = json_is(old, JSON_NUMBER) ? g_ascii_strtod(old->text, NULL) + sent + 1 : 0;
        const Json *number = json_read_own(arena, arena_printf(arena, "%.15g", shifted));
        if (json_is(old, JSON_NUMBER) && number)
            notification = json_with_path(arena, notification, path, number);
    }
    return json_canonical(arena, notification);
}

const char *mcp_with_note(Arena *arena, const Json *response, const char *text)
{
    const Json *content = json_find(response, "result.content");
    if (json_is(content, JSON_ARRAY)) {
        g_autoptr(GString) out = g_string_new(NULL);
        put_content(out, NULL, content, text);
        response = json_with_path(arena, response, "result.content",
                                  json_read_own(arena, arena_text(arena, out->str)));
    }
    return json_canonical(arena, response);
}
