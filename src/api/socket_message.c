#include "api/socket_message.h"

#include "model/catalogue.h"
#include "model/fields.h"
#include "util/json_write.h"
#include "util/problem.h"

static bool parse_subscribe(int64_t latest, const Json *rest, int64_t *cursor, GError **error)
{
    Fields fields = fields_open(rest, NAMES("after"));
    const Json *after = json_get(rest, "after");
    *cursor = latest;
    if (after && (after->type > JSON_STRING ||
                  !g_ascii_string_to_signed(after->text, 10, 0, latest, cursor, NULL)))
        fields_refuse(&fields, "after",
                      "must be a cursor from this service: 0 to %" G_GINT64_FORMAT ".", latest);
    return fields_close(&fields, error);
}

static Event *parse_submit(Caller caller, Arena *arena, const Json *rest, GError **error)
{
    Fields fields = fields_open(rest, NAMES("request"));
    fields_require(&fields, "request");
    if (!fields_close(&fields, error))
        return NULL;
    Span body = json_member(rest, "request")->source;
    return event_parse_submit(caller, arena_copy(arena, body.start, body.length), body.length, NULL,
                              error);
}

static Event *parse_request_command(Caller caller, Arena *arena, const Json *rest,
                                    EventParser *parse, GError **error)
{
    Fields fields = {rest, NULL};
    fields_require(&fields, "id");
    const char *text = fields_text(&fields, "id", MAX_ID_LENGTH);
    if (!fields_close(&fields, error))
        return NULL;
    RequestId id = request_id_parse(text);
    if (id)
        return parse(caller, id, arena, json_with(arena, rest, "id", NULL), error);
    catalogue_fail(error, PROBLEM_NOT_FOUND, NULL, TEXT_NO_SUCH_REQUEST, NULL);
    return NULL;
}

bool socket_message_read(Arena *arena, const SocketState *state, const char *text, size_t length,
                         SocketMessage *message, GError **error)
{
    enum { SUBMIT, DECIDE, CANCEL, SUBSCRIBE };
    const Json *sent = json_read(arena, text, length, MAX_BODY_DEPTH + 1, error);
    const Json *ref = json_get(sent, "ref");
    *message = (SocketMessage){.ref = ref ? json_canonical(arena, ref) : NULL};
    if (!sent)
        return false;
    if (sent->type != JSON_OBJECT)
        return fail(error, PROBLEM_INVALID_FIELD, "A message must be a JSON object.");
    if (state->is_stopping)
        return fail(error, PROBLEM_UNAVAILABLE, "The service is stopping.");
    Fields fields = {sent, NULL};
    fields_require(&fields, "op");
    int op =
        fields_keyword(&fields, "op", NAMES("submit", "decide", "cancel", "subscribe"), SUBMIT);
    if (!fields_close(&fields, error))
        return false;

    const Json *rest = json_with(arena, json_with(arena, sent, "op", NULL), "ref", NULL);
    if (op == SUBSCRIBE)
        return parse_subscribe(state->cursor, rest, &message->cursor, error);
    if (state->is_page)
        return fail(error, PROBLEM_FORBIDDEN, "A page's socket can only subscribe.");
    message->event = op == SUBMIT
                         ? parse_submit(state->caller, arena, rest, error)
                         : parse_request_command(
                               state->caller, arena, rest,
                               op == DECIDE ? event_parse_decision : event_parse_cancel, error);
    return message->event;
}
