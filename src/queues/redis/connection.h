/* One connection to Redis. Commands run in order, and commands that are queued together are sent as
 * one pipeline. The connection opens when there is something to send. Every function is called on
 * the event loop.
 *
 * The blocking hiredis API is used on a dedicated thread, because the asynchronous API in hiredis
 * 0.14 has no timeouts, does not detect a refused connection, and resolves host names on the
 * caller's thread. */
#pragma once

#include "util/text.h"

#include <hiredis/hiredis.h>
#include <uv.h>

typedef struct {
    const char *url;
    const char *host;
    int port;
    const char *username; /* This and the next two may be NULL. */
    const char *password;
    const char *database;
} RedisServer;

typedef struct Redis Redis;

/* Receives either a reply or a failure message, which never contains a secret. Both are valid only
 * during the call. */
typedef void RedisDone(const redisReply *reply, const char *failure, void *data);

Redis *redis_new(uv_loop_t *loop);

/* Copies `arguments`. The caller keeps `server` alive until `done` is called. `done` may be
 * NULL. */
void redis_send(Redis *redis, const RedisServer *server, Names arguments, RedisDone *done,
                void *data);

bool redis_is_idle(const Redis *redis);

/* The connection must be idle. */
void redis_close(Redis *redis);
