/* GET /v1/socket: the same commands as the HTTP API, and a feed of events. */
#include "server/visit.h"

#include "base/json_write.h"
#include "core/fields.h"
#include "core/wording.h"
#include "engine/reads.h"

#include <string.h>

/* Past either, nothing more is read from the socket or fed to it until it catches up. */
enum { MOST_UNANSWERED = 256, LARGEST_BACKLOG = 1024 * 1024 };

/* Reference-counted: a command may outlast the connection. */
typedef struct {
    GList link;
    Call call;
    WebSocket *websocket; /* NULL once closed. */
    Feed *feed;
    int unanswered;
    size_t unanswered_size;
} Socket;

typedef struct {
    Socket *socket;
    char *ref; /* JSON, or NULL. */
    size_t size;
} Operation;

static bool is_backed_up(const Socket *socket)
{
    return websocket_backlog(socket->websocket) > LARGEST_BACKLOG;
}

static void regulate(Socket *socket)
{
    websocket_hold(socket->websocket, is_backed_up(socket) ||
                                          socket->unanswered >= MOST_UNANSWERED ||
                                          socket->unanswered_size > LARGEST_BODY);
}

static bool is_welcome(const Socket *socket)
{
    const Call *call = &socket->call;
    if (!socket->websocket)
        return false;
    if (call->signed_in_until)
        return instant_now() < call->signed_in_until &&
               config_person(engine_config(call->server->engine), call->caller.name);
    return server_still_knows(call->server, &call->key, call->caller);
}

static void put_view(GString *out, const Socket *socket, const Request *request, Instant at)
{
    Viewpoint from = engine_viewpoint(socket->call.server->engine, socket->call.caller, at);
    view_put(out, "request", request, &from, NULL);
}

static GString *start_reply(const char *ref)
{
    GString *out = g_string_sized_new(2000);
    json_open_object(out, NULL);
    json_put_raw(out, "ref", ref);
    return out;
}

static void send_message(Socket *socket, GString *out)
{
    json_close_object(out);
    websocket_send(socket->websocket, out);
}

static void close_if_stopping(Socket *socket)
{
    if (socket->call.server->is_winding_down && !socket->unanswered)
        websocket_close(socket->websocket, CLOSE_GOING_AWAY, "the service is stopping");
}

static void on_done(const Outcome *outcome, void *data)
{
    g_autofree Operation *operation = data;
    g_autofree char *ref = operation->ref;
    Socket *socket = operation->socket;
    socket->unanswered--;
    socket->unanswered_size -= operation->size;
    if (is_welcome(socket)) {
        GString *out = start_reply(ref);
        if (outcome->error)
            problem_put(out, "error", outcome->error);
        else
            put_view(out, socket, outcome->request, outcome->at);
        send_message(socket, out);
        regulate(socket);
        close_if_stopping(socket);
    }
    g_rc_box_release(socket);
}

static bool on_notice(const Notice *notice, void *data)
{
    Socket *socket = data;
    if (!notice) {
        websocket_close(socket->websocket, CLOSE_FAILURE, "the store cannot be read");
        return false;
    }
    if (!is_welcome(socket)) {
        websocket_close(socket->websocket, CLOSE_POLICY, "this key or sign-in has ended");
        return false;
    }
    GString *out = g_string_sized_new(2000);
    json_open_object(out, NULL);
    json_put_text(out, "event", notice->event);
    json_put_int(out, "cursor", notice->cursor);
    if (socket->call.signed_in_until) {
        /* A page needs to know only which row to fetch again. */
        json_open_object(out, "request");
        request_id_put(out, "id", notice->request->id);
        json_close_object(out);
    } else {
        put_view(out, socket, notice->request, instant_now());
    }
    send_message(socket, out);
    return !is_backed_up(socket);
}

static bool subscribe(Socket *socket, const char *ref, const Json *rest, GError **error)
{
    Engine *engine = socket->call.server->engine;
    Fields fields = fields_open(rest, NAMES("after"));
    const Json *after = json_get(rest, "after");
    gint64 cursor = engine_cursor(engine);
    if (after &&
        (after->type > JSON_STRING ||
         !g_ascii_string_to_signed(after->text, 10, 0, engine_cursor(engine), &cursor, NULL)))
        fields_refuse(&fields, "after",
                      "must be a cursor from this service: 0 to %" G_GINT64_FORMAT ".",
                      engine_cursor(engine));
    if (!fields_close(&fields, error))
        return false;

    GString *out = start_reply(ref);
    json_put_int(out, "cursor", cursor);
    send_message(socket, out);
    g_clear_pointer(&socket->feed, feed_stop);
    socket->feed = feed_start(engine, socket->call.caller, cursor, on_notice, socket);
    feed_resume(socket->feed);
    return true;
}

static Event *parse_submit(const Socket *socket, Arena *arena, const Json *rest, GError **error)
{
    Fields fields = fields_open(rest, NAMES("request"));
    fields_require(&fields, "request");
    if (!fields_close(&fields, error))
        return NULL;
    Span body = json_member(rest, "request")->source;
    return event_parse_submit(socket->call.caller, arena_copy(arena, body.start, body.length),
                              body.length, NULL, error);
}

static Event *parse_about_request(const Socket *socket, Arena *arena, const Json *rest,
                                  EventParser *parse, GError **error)
{
    Fields fields = {rest, NULL};
    fields_require(&fields, "id");
    const char *text = fields_text(&fields, "id", LONGEST_ID);
    if (!fields_close(&fields, error))
        return NULL;
    RequestId id = request_id_parse(text);
    if (id)
        return parse(socket->call.caller, id, arena, json_with(arena, rest, "id", NULL), error);
    fail(error, PROBLEM_NOT_FOUND, WORDING_NO_SUCH_REQUEST);
    return NULL;
}

static bool operate(Socket *socket, Arena *arena, const Json *message, Operation operation,
                    GError **error)
{
    enum { SUBMIT, DECIDE, CANCEL, SUBSCRIBE };
    if (!json_is(message, JSON_OBJECT))
        return fail(error, PROBLEM_INVALID_FIELD, "A message must be a JSON object.");
    if (socket->call.server->is_winding_down)
        return fail(error, PROBLEM_UNAVAILABLE, "The service is stopping.");
    Fields fields = {message, NULL};
    fields_require(&fields, "op");
    int op =
        fields_keyword(&fields, "op", NAMES("submit", "decide", "cancel", "subscribe"), SUBMIT);
    if (!fields_close(&fields, error))
        return false;

    const Json *rest = json_with(arena, json_with(arena, message, "op", NULL), "ref", NULL);
    if (op == SUBSCRIBE)
        return subscribe(socket, operation.ref, rest, error);
    if (socket->call.signed_in_until)
        return fail(error, PROBLEM_FORBIDDEN, "A page's socket can only subscribe.");
    Event *event =
        op == SUBMIT
            ? parse_submit(socket, arena, rest, error)
            : parse_about_request(socket, arena, rest,
                                  op == DECIDE ? event_parse_decision : event_parse_cancel, error);
    if (!event)
        return false;
    operation.socket = g_rc_box_acquire(socket);
    operation.ref = g_strdup(operation.ref);
    socket->unanswered++;
    socket->unanswered_size += operation.size;
    engine_run(socket->call.server->engine, event, on_done,
               g_memdup2(&operation, sizeof operation));
    return true;
}

static void on_message(const GString *text, void *data)
{
    Socket *socket = data;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    const Json *message = json_read(arena, text->str, text->len, DEEPEST_BODY + 1, &error);
    const Json *ref = json_get(message, "ref");
    Operation operation = {.ref = ref ? (char *)json_canonical(arena, ref) : NULL,
                           .size = text->len};
    if (!message || !operate(socket, arena, message, operation, &error)) {
        GString *out = start_reply(operation.ref);
        problem_put(out, "error", error);
        send_message(socket, out);
    }
    regulate(socket);
}

static void on_drained(void *data)
{
    Socket *socket = data;
    regulate(socket);
    if (socket->feed)
        feed_resume(socket->feed);
}

static void on_closed(void *data)
{
    Socket *socket = data;
    socket->websocket = NULL;
    g_clear_pointer(&socket->feed, feed_stop);
    g_queue_unlink(&socket->call.server->sockets, &socket->link);
    exchange_drop(socket->call.exchange);
    g_rc_box_release(socket);
}

/* The client's key, if this is a request to upgrade. */
static const char *upgrade_key(const Exchange *exchange)
{
    const char *upgrade = exchange_header(exchange, "Upgrade");
    const char *key = exchange_header(exchange, "Sec-WebSocket-Key");
    bool is_upgrade = upgrade && g_ascii_strcasecmp(upgrade, "websocket") == 0 &&
                      g_strcmp0(exchange_header(exchange, "Sec-WebSocket-Version"), "13") == 0;
    bool is_key = key && strspn(key, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/") == 22 &&
                  g_str_equal(key + 22, "==");
    return is_upgrade && is_key ? key : NULL;
}

void socket_open(Call *call)
{
    static const WebSocketHandlers handlers = {on_message, on_drained, .closed = on_closed};
    GError *error = NULL;
    const char *key = upgrade_key(call->exchange);
    int fd = key ? exchange_take_socket(call->exchange) : -1;
    if (fd < 0) {
        if (key)
            fail(&error, PROBLEM_UNAVAILABLE, "There are too many connections.");
        else
            fail(&error, PROBLEM_BAD_REQUEST, "This path takes a WebSocket (version 13).");
        call_refuse(call, error);
        return;
    }
    Socket *socket = g_rc_box_new0(Socket);
    socket->link.data = socket;
    socket->call = *call;
    socket->websocket = websocket_adopt(call->server->websockets, fd, key, &handlers, socket);
    g_queue_push_tail_link(&call->server->sockets, &socket->link);
    if (!socket->websocket)
        on_closed(socket);
}

static void read_nothing(Visit *visit G_GNUC_UNUSED, Db *db G_GNUC_UNUSED)
{
}

static void open_if_signed_in(Visit *visit)
{
    Call *call = visit->call;
    GError *error = NULL;
    call->caller = visit_caller(visit);
    call->signed_in_until = visit->signed_in_until;
    if (call->server->is_winding_down)
        fail(&error, PROBLEM_UNAVAILABLE, "The service is stopping.");
    else if (!visit->person)
        fail(&error, PROBLEM_UNAUTHORIZED,
             "Send a key in the header \"Authorization: Bearer KEY\", or sign in.");
    if (error)
        call_refuse(call, error);
    else
        socket_open(call);
}

void socket_open_for_page(Call *call)
{
    visit_start(call, read_nothing, open_if_signed_in);
}

void sockets_sign_out(Server *server, const Digest *cookie)
{
    for (GList *link = server->sockets.head; link; link = link->next) {
        Call *call = &((Socket *)link->data)->call;
        if (call->signed_in_until && digest_equal(&call->key, cookie))
            call->signed_in_until = 1;
    }
    sockets_check_keys(server);
}

void sockets_check_keys(Server *server)
{
    for (GList *link = server->sockets.head; link; link = link->next) {
        Socket *socket = link->data;
        if (is_welcome(socket))
            continue;
        g_clear_pointer(&socket->feed, feed_stop);
        websocket_close(socket->websocket, CLOSE_POLICY, "this key or sign-in has ended");
    }
}

void sockets_wind_down(Server *server)
{
    for (GList *link = server->sockets.head; link; link = link->next) {
        Socket *socket = link->data;
        g_clear_pointer(&socket->feed, feed_stop);
        close_if_stopping(socket);
    }
}
