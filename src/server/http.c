#include "server/connection.h"

#include "base/problem.h"
#include "core/fields.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define IDLE_LIMIT (75 * SECOND)
enum { MOST_CONNECTIONS = 30000, BACKLOG = 4096 };

static void run_daemon(Http *http);

static void on_again(uv_idle_t *again)
{
    run_daemon(again->data);
}

static void run_daemon(Http *http)
{
    uv_idle_stop(&http->again);
    MHD_run(http->daemon);
    MHD_UNSIGNED_LONG_LONG timeout;
    if (MHD_get_timeout(http->daemon, &timeout) == MHD_YES && timeout == 0)
        uv_idle_start(&http->again, on_again);
}

static void on_ready(uv_poll_t *poll, int status G_GNUC_UNUSED, int events G_GNUC_UNUSED)
{
    run_daemon(poll->data);
}

static void on_deadline(uv_timer_t *timer)
{
    shutdown(((Connection *)timer->data)->fd, SHUT_RDWR);
}

void connection_set_deadline(Connection *connection, Duration limit)
{
    uv_timer_start(&connection->timer, on_deadline,
                   connection->is_surplus ? SECOND : (uint64_t)limit, 0);
}

static void free_data(uv_handle_t *handle)
{
    g_free(handle->data);
}

static Connection *connection_of(struct MHD_Connection *mhd)
{
    return MHD_get_connection_info(mhd, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void on_connection(void *data, struct MHD_Connection *mhd, void **context,
                          enum MHD_ConnectionNotificationCode event)
{
    Connection *connection = *context;
    Http *http = data;
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        http->connections -= 1 + connection->is_upgraded;
        uv_close((uv_handle_t *)&connection->timer, free_data);
        return;
    }
    *context = connection = g_new(Connection, 1);
    *connection = (Connection){
        http, .timer.data = connection,
        .fd = MHD_get_connection_info(mhd, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd};
    connection->is_surplus = ++http->connections > http->most_connections;
    uv_timer_init(http->poll.loop, &connection->timer);
    connection_set_deadline(connection, TRANSFER_DEADLINE);
}

static void *on_request_line(void *data G_GNUC_UNUSED, const char *uri G_GNUC_UNUSED,
                             struct MHD_Connection *mhd)
{
    connection_set_deadline(connection_of(mhd), TRANSFER_DEADLINE);
    return NULL;
}

static void on_completed(void *data G_GNUC_UNUSED, struct MHD_Connection *mhd G_GNUC_UNUSED,
                         void **context, enum MHD_RequestTerminationCode why G_GNUC_UNUSED)
{
    Exchange *exchange = g_steal_pointer(context);
    if (!exchange)
        return;
    connection_set_deadline(exchange->connection, IDLE_LIMIT);
    g_clear_pointer(&exchange->response, MHD_destroy_response);
    exchange_reserve(exchange, 0, NULL);
    g_clear_error(&exchange->refusal);
    g_string_free(exchange->body, TRUE);
    arena_unref(exchange->arena);
}

typedef struct {
    int framings;
    bool is_odd;
} Framing;

/* A body that a proxy in front could frame differently might smuggle a second request. */
static enum MHD_Result check_framing(void *data, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                     const char *name, const char *value)
{
    Framing *framing = data;
    bool is_coding = g_ascii_strcasecmp(name, MHD_HTTP_HEADER_TRANSFER_ENCODING) == 0;
    framing->framings += is_coding || g_ascii_strcasecmp(name, MHD_HTTP_HEADER_CONTENT_LENGTH) == 0;
    framing->is_odd |= strpbrk(name, " \t") ||
                       (is_coding && (!value || g_ascii_strcasecmp(value, "chunked") != 0));
    return MHD_YES;
}

static void refuse_as(Exchange *exchange, Problem problem, const char *detail)
{
    g_autoptr(GError) error = NULL;
    fail(&error, problem, "%s", detail);
    exchange_refuse(exchange, error);
}

static bool fits(Exchange *exchange, guint64 size)
{
    return size <= LARGEST_BODY ||
           fail(&exchange->refusal, PROBLEM_TOO_LARGE, "The body is larger than 2 MiB.");
}

static void take_bytes(Exchange *exchange, const char *bytes, size_t length)
{
    size_t size = exchange->body->len + length;
    if (exchange->refusal)
        return;
    if (fits(exchange, size) && exchange_reserve(exchange, size, &exchange->refusal)) {
        g_string_append_len(exchange->body, bytes, (gssize)length);
        return;
    }
    /* Or those that were refused would keep out the rest until they end. */
    exchange_reserve(exchange, 0, NULL);
    g_string_free(exchange->body, TRUE);
    exchange->body = g_string_new(NULL);
}

static Exchange *start_exchange(struct MHD_Connection *mhd, const char *method, const char *path)
{
    Arena *arena = arena_new();
    Exchange *exchange = ARENA_NEW(arena, Exchange, 1);
    *exchange =
        (Exchange){arena, connection_of(mhd), mhd, method, path, .body = g_string_new(NULL)};
    exchange->connection->exchange = exchange;

    Framing framing = {0};
    MHD_get_connection_values(mhd, MHD_HEADER_KIND, check_framing, &framing);
    const char *length = exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_LENGTH);
    if (fits(exchange, length ? g_ascii_strtoull(length, NULL, 10) : 0) &&
        exchange->connection->is_surplus) {
        fail(&exchange->refusal, PROBLEM_UNAVAILABLE, "There are too many connections.");
        exchange_add_header(exchange, MHD_HTTP_HEADER_CONNECTION, "close");
    }
    if (framing.framings > 1 || framing.is_odd)
        refuse_as(exchange, PROBLEM_BAD_REQUEST,
                  "Send one Content-Length, or Transfer-Encoding: chunked.");
    /* Clients that are already sending would see a broken pipe, so they are answered at the end. */
    else if (exchange->refusal && exchange_header(exchange, MHD_HTTP_HEADER_EXPECT))
        exchange_refuse(exchange, exchange->refusal);
    return exchange;
}

void connection_suspend(Exchange *exchange)
{
    exchange->is_suspended = true;
    exchange->connection->http->suspended++;
    MHD_suspend_connection(exchange->mhd);
}

void connection_resume(Exchange *exchange)
{
    Http *http = exchange->connection->http;
    connection_set_deadline(exchange->connection, TRANSFER_DEADLINE);
    if (!exchange->is_suspended)
        return;
    exchange->is_suspended = false;
    http->suspended--;
    MHD_resume_connection(exchange->mhd);
    uv_idle_start(&http->again, on_again);
}

static void dispatch(Http *http, Exchange *exchange)
{
    exchange->is_dispatched = true;
    uv_timer_stop(&exchange->connection->timer);
    if (exchange->refusal)
        exchange_refuse(exchange, exchange->refusal);
    else if (http->is_winding_down)
        refuse_as(exchange, PROBLEM_UNAVAILABLE, "The service is stopping.");
    else
        http->handler(exchange, http->data);
    if (!exchange->response && !exchange->is_dropped)
        connection_suspend(exchange);
}

static enum MHD_Result on_request(void *data, struct MHD_Connection *mhd, const char *path,
                                  const char *method, const char *version G_GNUC_UNUSED,
                                  const char *bytes, size_t *length, void **context)
{
    Exchange *exchange = *context;
    if (!exchange) {
        *context = exchange = start_exchange(mhd, method, path);
    } else if (*length) {
        take_bytes(exchange, bytes, *length);
        *length = 0;
    } else if (!exchange->is_dispatched) {
        dispatch(data, exchange);
    }
    if (exchange->response)
        return MHD_queue_response(mhd, exchange->status, exchange->response);
    return exchange->is_dropped ? MHD_NO : MHD_YES;
}

int http_listen(const char *host, int port, GError **error)
{
    struct sockaddr_storage address;
    bool is_v6 = strchr(host, ':');
    if (is_v6)
        uv_ip6_addr(host, port, (struct sockaddr_in6 *)&address);
    else
        uv_ip4_addr(host, port, (struct sockaddr_in *)&address);
    int fd = socket(address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, (struct sockaddr *)&address, sizeof address) == 0 && listen(fd, BACKLOG) == 0)
        return fd;
    fail(error, PROBLEM_SETUP, "Cannot listen on %s port %d: %s.", host, port, g_strerror(errno));
    if (fd >= 0)
        close(fd);
    return -1;
}

Http *http_open(uv_loop_t *loop, int listener, HttpHandler *handler, void *data, GError **error)
{
    g_autofree Http *http = g_new0(Http, 1);
    http->handler = handler;
    http->data = data;
    http->listener = listener;
    /* The other descriptors are for sends, the store, and telling the surplus. */
    http->most_connections = (int)MIN(MOST_CONNECTIONS, sysconf(_SC_OPEN_MAX) * 3 / 5);
    http->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, http,
        MHD_OPTION_LISTEN_SOCKET, http->listener, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)(http->most_connections * 5 / 4), MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        (size_t)HEADER_MEMORY, MHD_OPTION_NOTIFY_CONNECTION, on_connection, http,
        MHD_OPTION_URI_LOG_CALLBACK, on_request_line, http, MHD_OPTION_NOTIFY_COMPLETED,
        on_completed, http, MHD_OPTION_END);
    if (!http->daemon) {
        fail(error, PROBLEM_SETUP, "libmicrohttpd did not start.");
        return NULL;
    }
    uv_poll_init(loop, &http->poll,
                 MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    uv_idle_init(loop, &http->again);
    http->poll.data = http->again.data = http;
    http->open_handles = 2;
    uv_poll_start(&http->poll, UV_READABLE, on_ready);
    return g_steal_pointer(&http);
}

void http_wind_down(Http *http)
{
    http->is_winding_down = true;
    MHD_quiesce_daemon(http->daemon);
    close(http->listener);
}

bool http_is_idle(const Http *http)
{
    return !http->suspended && !uv_is_active((const uv_handle_t *)&http->again);
}

static void on_closed(uv_handle_t *handle)
{
    Http *http = handle->data;
    if (--http->open_handles == 0)
        g_free(http);
}

void http_close(Http *http)
{
    uv_close((uv_handle_t *)&http->poll, on_closed);
    uv_close((uv_handle_t *)&http->again, on_closed);
    MHD_stop_daemon(http->daemon);
}

int http_most_connections(const Http *http)
{
    return http->most_connections;
}
