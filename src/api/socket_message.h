/* What a message on the WebSocket asks for. */
#pragma once

#include "model/event.h"

typedef struct {
    Caller caller;
    bool is_page; /* A browser's, which can only subscribe. */
    bool is_stopping;
    int64_t cursor; /* The latest event's. */
} SocketState;

typedef struct {
    const char *ref; /* JSON in the arena, or NULL. Set for a refused message too. */
    Event *event;    /* The caller's to free. NULL for a subscription, */
    int64_t cursor;  /* which starts after this. */
} SocketMessage;

/* A NUL must follow `text`. */
bool socket_message_read(Arena *arena, const SocketState *state, const char *text, size_t length,
                         SocketMessage *message, GError **error);
