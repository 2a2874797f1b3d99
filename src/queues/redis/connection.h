/* One connection to Redis. Commands run in order, and those that wait together go as one pipeline.
 * It connects when it has something to send. Everything here is called on the loop.
 *
 * It blocks on a thread of its own: hiredis 0.14's asynchronous side has no timeouts, misses a
 * refused connection, and looks names up on the caller's thread. */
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

/* Gets a reply, or else why it failed, which holds no secret. Both are borrowed. */
typedef void RedisDone(const redisReply *reply, const char *failure, void *data);

Redis *redis_new(uv_loop_t *loop);

/* Copies `words`. The caller keeps `server` alive until `done`, which may be NULL. */
void redis_send(Redis *redis, const RedisServer *server, Names words, RedisDone *done, void *data);

bool redis_is_idle(const Redis *redis);

/* It must be idle. */
void redis_close(Redis *redis);
