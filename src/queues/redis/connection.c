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
    /* The worker thread owns the fields below while it runs a pipeline. */
    GPtrArray *running;
    redisContext *context;
    char *url;
    char *failure;
};

static void disconnect(Redis *redis, const char *reason)
{
    redis->failure = g_strdup(reason);
    g_clear_pointer(&redis->context, redisFree);
}

static void expect_ok(Redis *redis, Names arguments, const char *error_message)
{
    redisReply *reply = redis->context ? redisCommandArgv(redis->context, names_count(arguments),
                                                          (const char **)arguments, NULL)
                                       : NULL;
    if (redis->context && (!reply || reply->type == REDIS_REPLY_ERROR))
        disconnect(redis, reply ? error_message : redis->context->errstr);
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
    RedisCommand **commands = (RedisCommand **)redis->running->pdata;
    if (!redis->context || !g_str_equal(redis->url, commands[0]->server->url))
        connect_to(redis, commands[0]->server);
    for (guint i = 0; redis->context && i < redis->running->len; i++)
        redisAppendFormattedCommand(redis->context, commands[i]->bytes,
                                    (size_t)commands[i]->length);
    for (guint i = 0; redis->context && i < redis->running->len; i++)
        if (redisGetReply(redis->context, (void **)&commands[i]->reply) != REDIS_OK)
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
    /* After a connection failure, fail the queued commands for this server too. They would only
     * wait for the same timeout. */
    if (failure)
        take_waiting(redis, ((RedisCommand *)redis->running->pdata[0])->server);
    for (guint i = 0; i < redis->running->len; i++) {
        g_autofree RedisCommand *command = redis->running->pdata[i];
        const redisReply *reply = command->reply;
        bool is_error = reply && reply->type == REDIS_REPLY_ERROR;
        if (command->done)
            command->done(is_error ? NULL : reply,
                          is_error ? reply->str
                          : reply  ? NULL
                                   : failure,
                          command->data);
        freeReplyObject(command->reply);
        redisFreeCommand(command->bytes);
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

void redis_send(Redis *redis, const RedisServer *server, Names arguments, RedisDone *done,
                void *data)
{
    RedisCommand command = {server, .done = done, .data = data};
    command.length = redisFormatCommandArgv(&command.bytes, names_count(arguments),
                                            (const char **)arguments, NULL);
    g_queue_push_tail(&redis->waiting, g_memdup2(&command, sizeof command));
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
