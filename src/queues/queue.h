/* The interface that each message broker implements, in a folder of its own. providers.c lists
 * them, and intake.c is the only caller. Every function but configure() is called on the event
 * loop, and every callback comes later, on the loop. */
#pragma once

#include "settings/setting.h"

#include <uv.h>

typedef struct QueueProvider QueueProvider;

/* An agent's `queue`. */
typedef struct {
    const QueueProvider *provider;
    const char *url;      /* NULL if this command does not need secrets and it is missing. */
    const char *requests; /* The names of the two queues or streams. */
    const char *results;
    const char *server_id; /* Equal for two URLs that reach the same queues. */
    const void *server;    /* The parsed URL. Only the provider knows the type. */
} QueueSettings;

typedef struct {
    const char *id;      /* Used to acknowledge the message, and as its default request_id. */
    Span body;           /* Followed by a NUL. */
    Duration age;        /* How long it waited in the queue, or 0 if that is unknown. */
    const char *problem; /* Set if the message has no body. It is reported to the agent. */
    bool is_deleted;     /* A deleted message only needs to be acknowledged. */
} QueueMessage;

/* `failure` is NULL on success, and never contains a secret. The arguments are valid only during
 * the call. */
typedef void QueueReadHandler(const QueueMessage *messages, int count, const char *failure,
                              void *data);
typedef void QueueResultHandler(const char *failure, void *data);

/* The caller keeps `queue` alive until the callback. Other arguments are copied. */
struct QueueProvider {
    Names schemes;
    /* Checks queue->url, which was read from `setting`, and sets `server` and `server_id`. */
    void (*configure)(QueueSettings *queue, Setting setting);

    /* Returns a client for one agent. It connects when it is first used. */
    void *(*open)(uv_loop_t *loop);
    /* Reads up to `max` messages, and returns none if there are none within about half a second. If
     * `is_recovery` is set, it reads only messages that were delivered but never acknowledged. */
    void (*read)(void *client, const QueueSettings *queue, int max, bool is_recovery,
                 QueueReadHandler *done, void *data);
    void (*acknowledge)(void *client, const QueueSettings *queue, Names ids,
                        QueueResultHandler *done, void *data);
    /* Adds a JSON result to queue->results. */
    void (*publish)(void *client, const QueueSettings *queue, const char *result,
                    QueueResultHandler *done, void *data);
    bool (*is_idle)(const void *client);
    void (*close)(void *client); /* The client must be idle. */
};
