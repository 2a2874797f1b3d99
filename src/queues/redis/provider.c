#include "queues/redis/provider.h"

#include "queues/redis/connection.h"
#include "util/url.h"

#include <string.h>

#define GROUP "okayd"
#define BLOCK_MS "500"       /* A shutdown may wait this long for a read to return. */
#define ABANDONED_MS "30000" /* Another consumer's entry is claimed after this long. */
enum { DEFAULT_PORT = 6379 };

typedef struct {
    Redis *reader; /* Reads block, so writes have a connection of their own. */
    Redis *writer;
    Duration clock_offset; /* Redis's clock minus the monotonic clock, or 0 if it is unknown. */
    bool is_time_forbidden;
} RedisClient;

/* One of the two handlers is set. */
typedef struct {
    const RedisClient *client;
    QueueReadHandler *read_done;
    QueueResultHandler *done;
    void *data;
} PendingCall;

static void configure(QueueSettings *queue, Setting setting)
{
    Arena *arena = setting_arena(setting);
    g_autoptr(GUri) url = g_uri_parse(queue->url, G_URI_FLAGS_HAS_PASSWORD, NULL);
    if (url && g_str_equal(g_uri_get_scheme(url), "rediss")) {
        setting_error(setting, "TLS to Redis is not supported. Run a TLS tunnel on this machine, "
                               "and give its redis:// address.");
        return;
    }
    if (!url || !g_str_equal(g_uri_get_scheme(url), "redis") || !g_uri_get_host(url) ||
        !*g_uri_get_host(url) || g_uri_get_query(url) ||
        !g_regex_match_simple("^(/[0-9]*)?$", g_uri_get_path(url), 0, 0) ||
        (g_uri_get_user(url) && !g_uri_get_password(url))) {
        setting_error(
            setting,
            "Write it as redis://[USER:PASSWORD@]HOST[:PORT][/NUMBER]. USER may be empty.");
        return;
    }
    const char *user = g_uri_get_user(url);
    const char *path = g_uri_get_path(url);
    RedisServer server = {
        .url = queue->url,
        .host = arena_text(arena, g_uri_get_host(url)),
        .port = g_uri_get_port(url) > 0 ? g_uri_get_port(url) : DEFAULT_PORT,
        .username = user && *user ? arena_text(arena, user) : NULL,
        .password = arena_text(arena, g_uri_get_password(url)),
        .database =
            *path && path[1] && !g_str_equal(path, "/0") ? arena_text(arena, path + 1) : NULL,
    };
    queue->server = arena_copy(arena, &server, sizeof server);
    queue->server_id = arena_printf(arena, "redis %s %d %s", server.host, server.port,
                                    server.database ? server.database : "0");
    if (!url_is_loopback(queue->url))
        setting_warn(setting, "Requests, tokens and the password cross the network in the clear.");
}

static const redisReply *item(const redisReply *list, size_t index)
{
    return list && list->type == REDIS_REPLY_ARRAY && index < list->elements ? list->element[index]
                                                                             : NULL;
}

/* Returns the value of the `request` field, or NULL unless there is exactly one such field. */
static const redisReply *find_body(const redisReply *fields)
{
    const redisReply *body = NULL;
    for (size_t i = 0; item(fields, i + 1); i += 2) {
        if (g_strcmp0(item(fields, i)->str, "request") != 0)
            continue;
        if (body)
            return NULL;
        body = item(fields, i + 1);
    }
    return body;
}

/* An id that Redis generated starts with a timestamp from Redis's clock. An id that the producer
 * chose may not, so an implausible age is ignored. */
static Duration time_in_queue(const RedisClient *client, const char *id)
{
    Instant now = client->clock_offset ? instant_monotonic() + client->clock_offset : instant_now();
    Duration age = now - g_ascii_strtoll(id, NULL, 10);
    return age > 0 && age <= MAX_DURATION ? age : 0;
}

static void on_time(const redisReply *reply, const char *failure, void *data)
{
    RedisClient *client = data;
    client->is_time_forbidden = failure && strstr(failure, "NOPERM");
    if (item(reply, 1) && item(reply, 0)->str && item(reply, 1)->str)
        client->clock_offset = g_ascii_strtoll(item(reply, 0)->str, NULL, 10) * SECOND +
                               g_ascii_strtoll(item(reply, 1)->str, NULL, 10) / 1000 -
                               instant_monotonic();
}

static void on_read(const redisReply *reply, const char *failure, void *data)
{
    g_autofree PendingCall *call = data;
    const redisReply *entries = item(item(reply, 0), 1);
    g_autoptr(GArray) messages = g_array_new(FALSE, FALSE, sizeof(QueueMessage));
    for (size_t i = 0; item(item(entries, i), 0); i++) {
        const redisReply *fields = item(item(entries, i), 1);
        const redisReply *body = find_body(fields);
        QueueMessage message = {.id = item(item(entries, i), 0)->str};
        message.is_deleted = !message.id || !item(fields, 0);
        message.age = message.id ? time_in_queue(call->client, message.id) : 0;
        if (body)
            message.body = (Span){body->str, body->len};
        else
            message.problem = "An entry needs one field named request, which holds the JSON.";
        g_array_append_val(messages, message);
    }
    call->read_done((const QueueMessage *)messages->data, (int)messages->len, failure, call->data);
}

static void read_messages(void *state, const QueueSettings *queue, int max, bool is_recovery,
                          QueueReadHandler *done, void *data)
{
    RedisClient *client = state;
    const char *consumer = g_get_host_name();
    if (is_recovery && !client->is_time_forbidden)
        redis_send(client->writer, queue->server, NAMES("TIME"), on_time, client);
    if (is_recovery) {
        /* The group usually exists. If it does not and cannot be created, the read reports that. */
        redis_send(client->reader, queue->server,
                   NAMES("XGROUP", "CREATE", queue->requests, GROUP, "0", "MKSTREAM"), NULL, NULL);
        redis_send(client->reader, queue->server,
                   NAMES("XAUTOCLAIM", queue->requests, GROUP, consumer, ABANDONED_MS, "0-0",
                         "COUNT", "1000", "JUSTID"),
                   NULL, NULL);
    }
    g_autofree char *count = g_strdup_printf("%d", max);
    PendingCall call = {client, .read_done = done, .data = data};
    redis_send(client->reader, queue->server,
               NAMES("XREADGROUP", "GROUP", GROUP, consumer, "COUNT", count, "BLOCK", BLOCK_MS,
                     "STREAMS", queue->requests, is_recovery ? "0" : ">"),
               on_read, g_memdup2(&call, sizeof call));
}

static void on_written(const redisReply *reply G_GNUC_UNUSED, const char *failure, void *data)
{
    g_autofree PendingCall *call = data;
    call->done(failure, call->data);
}

static void send_write(RedisClient *client, const QueueSettings *queue, Names arguments,
                       QueueResultHandler *done, void *data)
{
    PendingCall call = {client, .done = done, .data = data};
    redis_send(client->writer, queue->server, arguments, on_written, g_memdup2(&call, sizeof call));
}

static void acknowledge(void *client, const QueueSettings *queue, Names ids,
                        QueueResultHandler *done, void *data)
{
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    FOR_EACH_NAME(argument, NAMES("XACK", queue->requests, GROUP))
        g_ptr_array_add(arguments, (void *)argument);
    FOR_EACH_NAME(id, ids)
        g_ptr_array_add(arguments, (void *)id);
    g_ptr_array_add(arguments, NULL);
    send_write(client, queue, (Names)arguments->pdata, done, data);
}

static void publish(void *client, const QueueSettings *queue, const char *result,
                    QueueResultHandler *done, void *data)
{
    send_write(client, queue, NAMES("XADD", queue->results, "*", "result", result), done, data);
}

static void *open_client(uv_loop_t *loop)
{
    RedisClient client = {redis_new(loop), .writer = redis_new(loop)};
    return g_memdup2(&client, sizeof client);
}

static bool is_idle(const void *state)
{
    const RedisClient *client = state;
    return redis_is_idle(client->reader) && redis_is_idle(client->writer);
}

static void close_client(void *state)
{
    g_autofree RedisClient *client = state;
    redis_close(client->reader);
    redis_close(client->writer);
}

const QueueProvider redis_provider = {
    .schemes = NAMES("redis", "rediss"),
    .configure = configure,
    .open = open_client,
    .read = read_messages,
    .acknowledge = acknowledge,
    .publish = publish,
    .is_idle = is_idle,
    .close = close_client,
};
