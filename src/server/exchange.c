#include "server/connection.h"

#include "base/problem.h"

#include <fcntl.h>
#include <string.h>

/* Shorter waits are not worth watching for a client that leaves. */
#define BRIEF_WAIT (SECOND / 4)
/* Each exchange has an allowance of memory of its own, and past that draws on the budget. */
enum { ALLOWANCE = 32 * 1024, BUDGET = 128 * 1024 * 1024 };

bool exchange_reserve(Exchange *exchange, size_t size, GError **error)
{
    Http *http = exchange->connection->http;
    size_t share = size - MIN(size, ALLOWANCE);
    if (http->reserved - exchange->reserved + share > BUDGET)
        return fail(error, PROBLEM_UNAVAILABLE, "Too many large requests are under way.");
    http->reserved = http->reserved - exchange->reserved + share;
    exchange->reserved = share;
    return true;
}

Arena *exchange_arena(Exchange *exchange)
{
    return exchange->arena;
}

const char *exchange_method(const Exchange *exchange)
{
    return exchange->method;
}

const char *exchange_path(const Exchange *exchange)
{
    return exchange->path;
}

const char *exchange_header(const Exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->mhd, MHD_HEADER_KIND, name);
}

typedef struct {
    const char *name;
    int count;
} Tally;

static enum MHD_Result tally(void *data, enum MHD_ValueKind kind G_GNUC_UNUSED, const char *name,
                             const char *value G_GNUC_UNUSED)
{
    ((Tally *)data)->count += g_ascii_strcasecmp(name, ((Tally *)data)->name) == 0;
    return MHD_YES;
}

const char *exchange_only_header(const Exchange *exchange, const char *name)
{
    Tally found = {name, 0};
    MHD_get_connection_values(exchange->mhd, MHD_HEADER_KIND, tally, &found);
    return found.count == 1 ? exchange_header(exchange, name) : NULL;
}

const char *exchange_cookie(const Exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->mhd, MHD_COOKIE_KIND, name);
}

const char *exchange_peer(Exchange *exchange)
{
    char *address = arena_alloc(exchange->arena, INET6_ADDRSTRLEN);
    uv_ip_name(
        MHD_get_connection_info(exchange->mhd, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
        address, INET6_ADDRSTRLEN);
    return address + (g_str_has_prefix(address, "::ffff:") ? strlen("::ffff:") : 0);
}

const GString *exchange_body(const Exchange *exchange)
{
    return exchange->body;
}

static enum MHD_Result collect(void *data, enum MHD_ValueKind kind G_GNUC_UNUSED, const char *name,
                               const char *value)
{
    const char ***next = data;
    *(*next)++ = name;
    *(*next)++ = value ? value : "";
    return MHD_YES;
}

Names exchange_query(Exchange *exchange)
{
    int count = MHD_get_connection_values(exchange->mhd, MHD_GET_ARGUMENT_KIND, NULL, NULL);
    const char **pairs = ARENA_NEW(exchange->arena, const char *, 2 * count + 1);
    const char **next = pairs;
    MHD_get_connection_values(exchange->mhd, MHD_GET_ARGUMENT_KIND, collect, &next);
    return pairs;
}

void exchange_add_header(Exchange *exchange, const char *name, const char *value)
{
    Header header = {name, arena_text(exchange->arena, value), exchange->headers};
    exchange->headers = arena_copy(exchange->arena, &header, sizeof header);
}

static void free_handle(uv_handle_t *handle)
{
    g_free(handle);
}

static void resume(Exchange *exchange)
{
    if (exchange->departure)
        uv_close((uv_handle_t *)g_steal_pointer(&exchange->departure), free_handle);
    connection_resume(exchange);
}

static void set_response(Exchange *exchange, unsigned status, const char *type,
                         struct MHD_Response *response)
{
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    for (const Header *header = exchange->headers; header; header = header->next)
        MHD_add_response_header(response, header->name, header->value);
    exchange->status = status;
    exchange->response = response;
}

void exchange_answer_as(Exchange *exchange, unsigned status, const char *type, GString *body)
{
    size_t length = body->len;
    g_autoptr(GError) error = NULL;
    /* What a command did must be told, and its body has paid for that. */
    if (!g_str_equal(exchange->method, MHD_HTTP_METHOD_POST) &&
        !exchange_reserve(exchange, length, &error)) {
        g_string_free(body, TRUE);
        exchange_refuse(exchange, error);
        return;
    }
    set_response(exchange, status, type,
                 MHD_create_response_from_buffer_with_free_callback(
                     length, g_string_free(body, FALSE), g_free));
    resume(exchange);
}

static ssize_t read_piece(void *data, uint64_t position G_GNUC_UNUSED, char *bytes, size_t room)
{
    Exchange *exchange = data;
    size_t length = MIN(room, exchange->body->len - exchange->sent);
    memcpy(bytes, exchange->body->str + exchange->sent, length);
    exchange->sent += length;
    connection_set_deadline(exchange->connection, TRANSFER_DEADLINE);
    if (length || exchange->ending)
        return length ? (ssize_t)length : exchange->ending;
    connection_suspend(exchange);
    exchange->over(exchange->over_data);
    return 0;
}

void exchange_stream(Exchange *exchange, const char *type, void (*more)(void *data), void *data)
{
    exchange->over = more;
    exchange->over_data = data;
    set_response(exchange, 200, type,
                 MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, HEADER_MEMORY, read_piece,
                                                   exchange, NULL));
}

void exchange_feed(Exchange *exchange, GString *piece, bool is_last)
{
    g_string_free(exchange->body, TRUE);
    exchange->body = piece;
    exchange->sent = 0;
    exchange->ending = is_last ? MHD_CONTENT_READER_END_OF_STREAM : 0;
    resume(exchange);
}

void exchange_break_off(Exchange *exchange)
{
    exchange->ending = MHD_CONTENT_READER_END_WITH_ERROR;
    resume(exchange);
}

void exchange_answer(Exchange *exchange, unsigned status, GString *json)
{
    exchange_answer_as(exchange, status, "application/json", g_string_append_c(json, '\n'));
}

void exchange_refuse(Exchange *exchange, const GError *error)
{
    if (error->code == PROBLEM_UNAUTHORIZED)
        exchange_add_header(exchange, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    if (error->code == PROBLEM_UNAVAILABLE || error->code == PROBLEM_TOO_MANY_PENDING)
        exchange_add_header(exchange, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    GString *body = g_string_new(NULL);
    problem_put(body, NULL, error);
    exchange_answer_as(exchange, problem_status(error), "application/problem+json",
                       g_string_append_c(body, '\n'));
}

static void on_departure(uv_poll_t *poll, int status G_GNUC_UNUSED, int events G_GNUC_UNUSED)
{
    Exchange *exchange = poll->data;
    uv_poll_stop(poll);
    exchange->over(exchange->over_data);
}

static void on_waited(uv_timer_t *timer)
{
    Connection *connection = timer->data;
    Exchange *exchange = connection->exchange;
    if (!exchange->wait_left) {
        exchange->over(exchange->over_data);
        return;
    }
    exchange->departure = g_new(uv_poll_t, 1);
    uv_poll_init_socket(timer->loop, exchange->departure, connection->fd);
    exchange->departure->data = exchange;
    uv_poll_start(exchange->departure, UV_DISCONNECT, on_departure);
    uv_timer_start(timer, on_waited, (uint64_t)exchange->wait_left, 0);
    exchange->wait_left = 0;
}

void exchange_park(Exchange *exchange, Duration wait, void (*over)(void *data), void *data)
{
    exchange->over = over;
    exchange->over_data = data;
    exchange->wait_left = MAX(wait - BRIEF_WAIT, 0);
    uv_timer_start(&exchange->connection->timer, on_waited, (uint64_t)MIN(wait, BRIEF_WAIT), 0);
}

int exchange_take_socket(Exchange *exchange)
{
    exchange->connection->is_upgraded = true;
    exchange->connection->http->connections++;
    return fcntl(exchange->connection->fd, F_DUPFD_CLOEXEC, 0);
}

void exchange_drop(Exchange *exchange)
{
    exchange->is_dropped = true;
    resume(exchange);
}
