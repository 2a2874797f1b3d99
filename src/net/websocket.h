/* WebSocket connections through libwebsockets, on the loop, with whole text messages. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <uv.h>

typedef struct WebSockets WebSockets;
typedef struct WebSocket WebSocket;

enum { CLOSE_GOING_AWAY = 1001, CLOSE_POLICY = 1008, CLOSE_TOO_LARGE = 1009, CLOSE_FAILURE = 1011 };

typedef struct {
    void (*message)(const GString *text, void *data);
    void (*drained)(void *data); /* All that was sent has been written. */
    void (*closed)(void *data);  /* Last of all; the WebSocket is then gone. */
} WebSocketHandlers;

/* A message above `largest` bytes closes its connection. */
WebSockets *websockets_new(uv_loop_t *loop, size_t largest, GError **error);

/* Closes what is still open. Then run the loop dry, and call websockets_free(). */
void websockets_close(WebSockets *sockets);
void websockets_free(WebSockets *sockets);

/* Takes a socket whose upgrade request has been read and checked, and answers it. `key` is its
 * Sec-WebSocket-Key. NULL if that fails, and then no handler is called. */
WebSocket *websocket_adopt(WebSockets *sockets, int fd, const char *key,
                           const WebSocketHandlers *handlers, void *data);

/* Takes `text`. */
void websocket_send(WebSocket *socket, GString *text);

/* Bytes sent and not yet written. */
size_t websocket_backlog(const WebSocket *socket);

/* While held, nothing is read, so the peer is slowed down. */
void websocket_hold(WebSocket *socket, bool held);

/* Starts closing. No more messages arrive. `reason` is a constant. */
void websocket_close(WebSocket *socket, int code, const char *reason);
