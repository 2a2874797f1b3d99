/* GET /v1/socket: the same commands as the HTTP API, and a feed of events. */
#include "api/context.h"

#include "api/body_parser.h"
#include "api/connection_limits.h"
#include "api/socket_message.h"
#include "engine/reads.h"
#include "model/fields.h"
#include "util/json_write.h"

#include <string.h>

/* Past either, nothing more is read from the socket or fed to it until it catches up. */
enum { MAX_UNANSWERED = 256, MAX_BACKLOG_SIZE = 1024 * 1024 };

/* Reference-counted: a command may outlast the connection. */
typedef struct {
    GList link;
    RouteCall call;
    WebSocket *websocket; /* NULL once closed. */
    Feed *feed;
    int unanswered;
    size_t unanswered_size;
    int being_parsed; /* While any message is, later ones queue behind it. */
} Socket;

/* One message, from its arrival to its answer. */
typedef struct {
    Socket *socket;
    size_t size;
    const char *text; /* In the arena, until it is parsed. */
    Arena *arena;
    SocketState state;
    SocketMessage message;
    GError *error;
    char *ref; /* JSON, or NULL. */
} Operation;

static bool is_backed_up(const Socket *socket)
{
    return websocket_backlog(socket->websocket) > MAX_BACKLOG_SIZE;
}

static void regulate(Socket *socket)
{
    websocket_pause(socket->websocket, is_backed_up(socket) ||
                                           socket->unanswered >= MAX_UNANSWERED ||
                                           socket->unanswered_size > MAX_BODY_BYTES);
}

static bool is_welcome(const Socket *socket)
{
    const RouteCall *call = &socket->call;
    if (!socket->websocket)
        return false;
    const Engine *engine = call->server->engine;
    if (call->signed_in_until)
        return engine_steady_time(engine, instant_now()) < call->signed_in_until &&
               directory_person_since(engine_config(engine)->directory, call->caller.name) <=
                   call->generation;
    return server_key_is_valid(call->server, &call->key, call->caller);
}

static void put_view(GString *out, const Socket *socket, const Request *request, Instant at)
{
    ViewContext from = engine_view_context(socket->call.server->engine, socket->call.caller, at);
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
    if (socket->call.server->is_shutting_down && !socket->unanswered)
        websocket_close(socket->websocket, CLOSE_GOING_AWAY, "the service is stopping");
}

/* Closes it if its key or sign-in has ended. */
static bool check_welcome(Socket *socket)
{
    if (is_welcome(socket))
        return true;
    if (socket->websocket)
        websocket_close(socket->websocket, CLOSE_POLICY, "this key or sign-in has ended");
    return false;
}

/* Sets the memory that the operation counts for. */
static bool resize(Operation *operation, size_t size, GError **error)
{
    Socket *socket = operation->socket;
    socket->unanswered_size = socket->unanswered_size - operation->size + size;
    operation->size = size;
    return !socket->websocket ||
           http_request_reserve_memory(socket->call.http_request, socket->unanswered_size, error);
}

/* `reply` may be NULL. */
static void finish(Operation *operation, GString *reply)
{
    Socket *socket = operation->socket;
    socket->unanswered--;
    resize(operation, 0, NULL);
    if (check_welcome(socket)) {
        if (reply)
            send_message(socket, g_steal_pointer(&reply));
        regulate(socket);
        close_if_stopping(socket);
    }
    if (reply)
        g_string_free(reply, TRUE);
    g_rc_box_release(socket);
    g_clear_error(&operation->error);
    g_free(operation->ref);
    g_free(operation);
}

static void on_done(const CommandOutcome *outcome, void *data)
{
    Operation *operation = data;
    GString *out = start_reply(operation->ref);
    if (outcome->error)
        problem_put(out, "error", outcome->error);
    else
        put_view(out, operation->socket, outcome->request, outcome->at);
    finish(operation, out);
}

static bool on_notice(const RequestEvent *notice, void *data)
{
    Socket *socket = data;
    if (!notice) {
        websocket_close(socket->websocket, CLOSE_FAILURE, "the store cannot be read");
        return false;
    }
    if (!check_welcome(socket))
        return false;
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

static void subscribe(Socket *socket, const char *ref, int64_t cursor)
{
    GString *out = start_reply(ref);
    json_put_int(out, "cursor", cursor);
    send_message(socket, out);
    g_clear_pointer(&socket->feed, feed_stop);
    socket->feed =
        feed_start(socket->call.server->engine, socket->call.caller, cursor, on_notice, socket);
    feed_resume(socket->feed);
}

static void parse(void *data)
{
    Operation *operation = data;
    g_autoptr(Arena) arena = g_steal_pointer(&operation->arena);
    socket_message_read(arena, &operation->state, operation->text, operation->size,
                        &operation->message, &operation->error);
    operation->ref = g_strdup(operation->message.ref);
}

static void on_parsed(void *data)
{
    Operation *operation = data;
    Socket *socket = operation->socket;
    g_autoptr(Event) event = operation->message.event;
    socket->being_parsed--;
    if (event && resize(operation, event->size, &operation->error)) {
        event->credential = (Credential){CREDENTIAL_KEY, .digest = socket->call.key};
        engine_run(socket->call.server->engine, g_steal_pointer(&event), on_done, operation);
    } else if (operation->error) {
        on_done(&(CommandOutcome){.error = operation->error}, operation);
    } else {
        if (is_welcome(socket) && !socket->call.server->is_shutting_down)
            subscribe(socket, operation->ref, operation->message.cursor);
        finish(operation, NULL);
    }
}

static void on_message(const GString *text, void *data)
{
    Socket *socket = data;
    const RouteCall *call = &socket->call;
    if (!check_welcome(socket))
        return;
    Arena *arena = arena_new();
    Operation *operation = g_new(Operation, 1);
    *operation = (Operation){g_rc_box_acquire(socket),
                             .text = arena_copy(arena, text->str, text->len), .arena = arena,
                             .state = {call->caller, .is_page = call->signed_in_until != 0,
                                       .is_stopping = call->server->is_shutting_down,
                                       .cursor = engine_cursor(call->server->engine)}};
    socket->unanswered++;
    resize(operation, text->len,
           NULL); /* If it is over the limit, it is refused once it has a ref. */
    bool is_quick = text->len <= MAX_PARSED_ON_LOOP && !socket->being_parsed;
    socket->being_parsed++;
    parser_run(call->server->parser, (ParseJob){parse, on_parsed, operation}, is_quick);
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
    http_request_drop(socket->call.http_request);
    g_rc_box_release(socket);
}

/* The client's key, if this is a request to upgrade. */
static const char *upgrade_key(const HttpRequest *http_request)
{
    const char *upgrade = http_request_header(http_request, "Upgrade");
    const char *key = http_request_header(http_request, "Sec-WebSocket-Key");
    bool is_upgrade =
        upgrade && g_ascii_strcasecmp(upgrade, "websocket") == 0 &&
        g_strcmp0(http_request_header(http_request, "Sec-WebSocket-Version"), "13") == 0;
    bool is_key = key && strspn(key, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/") == 22 &&
                  g_str_equal(key + 22, "==");
    return is_upgrade && is_key ? key : NULL;
}

static void upgrade(const CommandOutcome *outcome G_GNUC_UNUSED, void *data)
{
    static const WebSocketHandlers handlers = {on_message, on_drained, .closed = on_closed};
    RouteCall *call = data;
    GError *error = NULL;
    const char *key = upgrade_key(call->http_request);
    int fd = call->server->is_shutting_down ? -1 : http_request_take_socket(call->http_request);
    if (fd < 0) {
        fail(&error, PROBLEM_UNAVAILABLE,
             call->server->is_shutting_down ? "The service is stopping."
                                            : "There are too many connections.");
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
    else
        check_welcome(socket); /* A reload may have come since it was recognised. */
}

static void do_nothing(const Job *job G_GNUC_UNUSED, void *data G_GNUC_UNUSED,
                       CommandResult *result G_GNUC_UNUSED)
{
}

/* After an empty batch, this node knows any cursor that the client may have had from another. */
void socket_open(RouteCall *call)
{
    GError *error = NULL;
    if (!upgrade_key(call->http_request))
        fail(&error, PROBLEM_BAD_REQUEST, "This path takes a WebSocket (version 13).");
    if (!error && connection_limit_acquire(
                      call, call->signed_in_until ? CONNECTION_PAGE : CONNECTION_SOCKET, &error))
        engine_run_job(call->server->engine, do_nothing, upgrade, call);
    else
        call_refuse(call, error);
}

void sockets_sign_out(Server *server, const Digest *cookie)
{
    for (GList *link = server->sockets.head; link; link = link->next) {
        RouteCall *call = &((Socket *)link->data)->call;
        if (call->signed_in_until && digest_equal(&call->key, cookie))
            call->signed_in_until = 1;
    }
    sockets_check_keys(server);
}

void sockets_check_keys(Server *server)
{
    for (GList *link = server->sockets.head; link; link = link->next) {
        Socket *socket = link->data;
        if (!check_welcome(socket))
            g_clear_pointer(&socket->feed, feed_stop);
    }
}

void sockets_begin_shutdown(Server *server)
{
    for (GList *link = server->sockets.head; link; link = link->next) {
        Socket *socket = link->data;
        g_clear_pointer(&socket->feed, feed_stop);
        close_if_stopping(socket);
    }
}
