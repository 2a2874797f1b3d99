#include "queues/redis/connection.h"

#include "net/thread_pool.h"

static const struct timeval timeout = {.tv_sec = 5};

typedef struct {
    const RedisServer *server;
    char *bytes;
    int length;
    RedisDone *done;
    void *data;
    redisReply *reply;
} RedisCommand;

struct Redis {
    ThreadPool *thread;
    GQueue waiting; /* RedisCommand */
    /* The thread's, while it is busy. */
    GPtrArray *running;
    redisContext *context;
    char *url;
    char *failure;
};

static void disconnect(Redis *redis, const char *why)
{
    redis->failure = g_strdup(why);
    g_clear_pointer(&redis->context, redisFree);
}

static void expect_ok(Redis *redis, Names words, const char *refusal)
{
    redisReply *reply = redis->context ? redisCommandArgv(redis->context, names_count(words),
                                                          (const char **)words, NULL)
                                       : NULL;
    if (redis->context && (!reply || reply->type == REDIS_REPLY_ERROR))
        disconnect(redis, reply ? refusal : redis->context->errstr);
    freeReplyObject(reply);
}

static void connect_to(Redis *redis, const RedisServer *server)
{
    g_clear_pointer(&redis->context, redisFree);
    g_free(redis->url);
    redis->url = g_strdup(server->url);
    redis->context = redisConnectWithTimeout(server->host, server->port, timeout);
    if (redis->context->err || redisSetTimeout(redis->context, timeout) != REDIS_OK)
        disconnect(redis, redis->context->errstr);
    if (server->password)
        expect_ok(redis,
                  server->username ? NAMES("AUTH", server->username, server->password)
                                   : NAMES("AUTH", server->password),
                  "Redis refused the user name or password");
    if (server->database)
        expect_ok(redis, NAMES("SELECT", server->database), "Redis refused the database's number");
}

static void run_pipeline(void *job)
{
    Redis *redis = job;
    RedisCommand **orders = (RedisCommand **)redis->running->pdata;
    if (!redis->context || !g_str_equal(redis->url, orders[0]->server->url))
        connect_to(redis, orders[0]->server);
    for (guint i = 0; redis->context && i < redis->running->len; i++)
        redisAppendFormattedCommand(redis->context, orders[i]->bytes, (size_t)orders[i]->length);
    for (guint i = 0; redis->context && i < redis->running->len; i++)
        if (redisGetReply(redis->context, (void **)&orders[i]->reply) != REDIS_OK)
            disconnect(redis, redis->context->errstr);
}

static void take_waiting(Redis *redis, const RedisServer *server)
{
    while (redis->waiting.length && ((RedisCommand *)redis->waiting.head->data)->server == server)
        g_ptr_array_add(redis->running, g_queue_pop_head(&redis->waiting));
}

static void start_pipeline(Redis *redis)
{
    if (redis->running->len || !redis->waiting.length)
        return;
    take_waiting(redis, ((RedisCommand *)redis->waiting.head->data)->server);
    thread_pool_push(redis->thread, redis);
}

static void finish_pipeline(void *job)
{
    Redis *redis = job;
    g_autofree char *failure = g_steal_pointer(&redis->failure);
    /* What waits behind a dead connection would only sit out the same timeout. */
    if (failure)
        take_waiting(redis, ((RedisCommand *)redis->running->pdata[0])->server);
    for (guint i = 0; i < redis->running->len; i++) {
        g_autofree RedisCommand *order = redis->running->pdata[i];
        const redisReply *reply = order->reply;
        bool is_refused = reply && reply->type == REDIS_REPLY_ERROR;
        if (order->done)
            order->done(is_refused ? NULL : reply,
                        is_refused ? reply->str
                        : reply    ? NULL
                                   : failure,
                        order->data);
        freeReplyObject(order->reply);
        redisFreeCommand(order->bytes);
    }
    g_ptr_array_set_size(redis->running, 0);
    start_pipeline(redis);
}

Redis *redis_new(uv_loop_t *loop)
{
    Redis redis = {thread_pool_new(loop, 1, run_pipeline, finish_pipeline),
                   .running = g_ptr_array_new()};
    return g_memdup2(&redis, sizeof redis);
}

void redis_send(Redis *redis, const RedisServer *server, Names words, RedisDone *done, void *data)
{
    RedisCommand order = {server, .done = done, .data = data};
    order.length =
        redisFormatCommandArgv(&order.bytes, names_count(words), (const char **)words, NULL);
    g_queue_push_tail(&redis->waiting, g_memdup2(&order, sizeof order));
    start_pipeline(redis);
}

bool redis_is_idle(const Redis *redis)
{
    return !redis->running->len;
}

void redis_close(Redis *redis)
{
    thread_pool_close(redis->thread);
    redisFree(redis->context);
    g_ptr_array_unref(redis->running);
    g_free(redis->url);
    g_free(redis);
}
