/* Socket Mode: keeps one connection up, replaces it when Slack asks or when it falls silent. */
#include "channels/slack/slack.h"

#include "net/websocket.h"
#include "util/json_write.h"
#include "util/log.h"
#include "util/url.h"

#define TICK (SECOND / 4)
#define SILENCE_LIMIT (5 * SECOND)
#define MAX_PAUSE (30 * SECOND)
enum { TICKS_A_PING = 6, TICKS_TO_CONNECT = 60, MAX_ENVELOPE_SIZE = 4 * 1024 * 1024 };

/* Reference-counted: an acknowledgement may come after it has closed. */
typedef struct {
    SlackSocket *socket;
    WebSocket *websocket; /* NULL once closed. */
    int ticks;            /* Since it was last heard from. */
    Instant pinged_at;    /* 0 unless a ping is unanswered. */
    int unacknowledged;
    bool is_up;
    bool is_retired; /* It serves until another is up. */
} SlackConnection;

struct SlackSocket {
    uv_timer_t timer;
    ChannelContext *context;
    WebSockets *websockets; /* Made when first needed: TLS is slow to set up. */
    SlackSettings slack;    /* Its own copies of `url` and `app_token`; NULL if it is not in use. */
    GPtrArray *links;
    bool is_opening;
    int generation; /* Of `slack`. */
    int opening_generation;
    int failures;
    int ticks_to_wait;
    char *trouble;
};

static SlackConnection *find_link(const SlackSocket *socket, bool must_be_up, bool must_be_current)
{
    for (guint i = 0; i < socket->links->len; i++) {
        SlackConnection *link = socket->links->pdata[i];
        if ((link->is_up || !must_be_up) && (!link->is_retired || !must_be_current))
            return link;
    }
    return NULL;
}

static void note_trouble(SlackSocket *socket, const char *trouble)
{
    if (g_strcmp0(socket->trouble, trouble) != 0)
        log_warning("Slack's socket: %s. Will connect again.", trouble);
    g_free(socket->trouble);
    socket->trouble = g_strdup(trouble);
}

static void back_off(SlackSocket *socket, const char *trouble)
{
    note_trouble(socket, trouble);
    socket->ticks_to_wait = (int)(MIN(SECOND << MIN(socket->failures, 10), MAX_PAUSE) / TICK);
    socket->failures++;
}

typedef struct {
    SlackConnection *link;
    char *id;
} Envelope;

static void acknowledge(const char *body, void *data)
{
    g_autofree Envelope *envelope = data;
    g_autofree char *id = envelope->id;
    SlackConnection *link =
        envelope->link->websocket ? envelope->link : find_link(envelope->link->socket, true, false);
    if (link) {
        GString *out = g_string_new(NULL);
        json_open_object(out, NULL);
        json_put_text(out, "envelope_id", id);
        if (*body)
            json_put_raw(out, "payload", body);
        json_close_object(out);
        websocket_send(link->websocket, out);
    }
    envelope->link->unacknowledged--;
    g_rc_box_release(envelope->link);
}

static void on_hello(SlackConnection *link, const Json *message)
{
    SlackSocket *socket = link->socket;
    link->is_up = true;
    socket->failures = 0;
    g_clear_pointer(&socket->trouble, g_free);
    log_info("Connected to Slack.");
    if (json_get_int(message, "num_connections") > socket->links->len)
        log_warning("This Slack app has other connections, which will take some of its clicks. "
                    "Give each installation an app of its own.");
}

static void on_heard(void *data)
{
    SlackConnection *link = data;
    link->ticks = 0;
    link->pinged_at = 0;
}

static void on_message(const GString *text, void *data)
{
    SlackConnection *link = data;
    g_autoptr(Arena) arena = arena_new();
    const Json *message = json_read(arena, text->str, text->len, JSON_OWN_DEPTH, NULL);
    const char *type = json_get_text(message, "type");
    const char *id = json_get_text(message, "envelope_id");
    on_heard(link);
    if (id) {
        link->unacknowledged++;
        Envelope envelope = {g_rc_box_acquire(link), g_strdup(id)};
        slack_interact(link->socket->context,
                       g_strcmp0(type, "interactive") == 0 ? json_get(message, "payload") : NULL,
                       acknowledge, g_memdup2(&envelope, sizeof envelope));
    } else if (g_strcmp0(type, "hello") == 0) {
        on_hello(link, message);
    } else if (g_strcmp0(type, "disconnect") == 0) {
        const char *reason = json_get_text(message, "reason");
        link->is_retired = true;
        if (!names_contain(NAMES("warning", "refresh_requested"), reason)) {
            link->is_up = false;
            back_off(link->socket, reason ? reason : "Slack ended it");
        }
    }
}

static void on_closed(void *data)
{
    SlackConnection *link = data;
    SlackSocket *socket = link->socket;
    link->websocket = NULL;
    g_ptr_array_remove(socket->links, link);
    if (!link->is_retired)
        back_off(socket, link->is_up
                             ? "it was closed"
                             : "it could not be opened; check the network and Slack's certificate");
    g_rc_box_release(link);
}

static void on_url(const SlackResponse *response, void *data)
{
    static const WebSocketHandlers handlers = {on_message, .heard = on_heard, .closed = on_closed};
    SlackSocket *socket = data;
    socket->is_opening = false;
    if (socket->opening_generation != socket->generation)
        return;
    const char *url = service_json_string(response->json, "/url");
    g_autoptr(GError) error = NULL;
    if (!socket->websockets)
        socket->websockets = websockets_new(socket->context->loop, MAX_ENVELOPE_SIZE, true, &error);
    if (response->error || error || !url || !url_is_protected(url)) {
        back_off(socket, response->error ? response->error
                         : error         ? error->message
                                         : "Slack gave no wss:// URL");
        return;
    }
    SlackConnection *link = g_rc_box_new0(SlackConnection);
    link->socket = socket;
    link->websocket = websocket_connect(socket->websockets, url, &handlers, link);
    g_ptr_array_add(socket->links, link);
}

/* By both clocks: a machine that was suspended finds out at once, and one set back still does. */
static bool is_silent(const SlackConnection *link)
{
    if (!link->is_up)
        return link->ticks > TICKS_TO_CONNECT;
    return link->pinged_at && (instant_now() - link->pinged_at > SILENCE_LIMIT ||
                               link->ticks > TICKS_A_PING + SILENCE_LIMIT / TICK);
}

static void tend(SlackSocket *socket, SlackConnection *link)
{
    link->ticks++;
    if (is_silent(link) && (link->is_up || !link->is_retired)) {
        note_trouble(socket, "it fell silent");
        link->is_up = false;
        link->is_retired = true;
        websocket_drop(link->websocket);
    } else if (link->is_retired && !link->unacknowledged &&
               (!link->is_up || !socket->slack.url || find_link(socket, true, true))) {
        websocket_close(link->websocket, CLOSE_GOING_AWAY, "replaced");
    } else if (link->is_up && link->ticks == TICKS_A_PING) {
        link->pinged_at = instant_now();
        websocket_ping(link->websocket);
    }
}

static void on_tick(uv_timer_t *timer)
{
    SlackSocket *socket = timer->data;
    for (guint i = 0; i < socket->links->len; i++)
        tend(socket, socket->links->pdata[i]);
    if (!socket->slack.url && !socket->links->len)
        uv_timer_stop(timer);
    if (!socket->slack.url || socket->is_opening || find_link(socket, false, true) ||
        socket->ticks_to_wait-- > 0)
        return;
    socket->is_opening = true;
    socket->opening_generation = socket->generation;
    slack_call(socket->context, &socket->slack, "apps.connections.open", "", on_url, socket);
}

SlackSocket *slack_socket_new(ChannelContext *context)
{
    SlackSocket *socket = g_new(SlackSocket, 1);
    *socket = (SlackSocket){.timer.data = socket, .context = context, .links = g_ptr_array_new()};
    uv_timer_init(context->loop, &socket->timer);
    return socket;
}

void slack_socket_use(SlackSocket *socket, const SlackSettings *slack)
{
    const SlackSettings *wanted = slack ? slack : &(SlackSettings){0};
    if (g_strcmp0(wanted->url, socket->slack.url) == 0 &&
        g_strcmp0(wanted->app_token, socket->slack.app_token) == 0)
        return;
    g_free((char *)socket->slack.url);
    g_free((char *)socket->slack.app_token);
    socket->slack =
        (SlackSettings){.url = g_strdup(wanted->url), .app_token = g_strdup(wanted->app_token)};
    socket->generation++;
    socket->failures = socket->ticks_to_wait = 0;
    for (guint i = 0; i < socket->links->len; i++)
        ((SlackConnection *)socket->links->pdata[i])->is_retired = true;
    uv_timer_start(&socket->timer, on_tick, 0, TICK);
}

const char *slack_socket_error(const SlackSocket *socket)
{
    if (!socket->slack.url || find_link(socket, true, false))
        return NULL;
    return socket->trouble ? socket->trouble : "it is connecting";
}

bool slack_socket_is_idle(const SlackSocket *socket)
{
    return !socket->links->len;
}

void slack_socket_close(SlackSocket *socket)
{
    uv_close((uv_handle_t *)&socket->timer, NULL);
    if (socket->websockets)
        websockets_close(socket->websockets);
}

void slack_socket_free(SlackSocket *socket)
{
    g_clear_pointer(&socket->websockets, websockets_free);
    g_ptr_array_unref(socket->links);
    g_free(socket->trouble);
    g_free(socket);
}
