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
    void (*drained)(void *data); /* All that was sent has been written. May be NULL. */
    void (*closed)(void *data);  /* Last of all; the WebSocket is then gone. */
    void (*heard)(void *data);   /* A ping was answered. */
} WebSocketHandlers;

/* A message above `max_size` bytes closes its connection. Only a client's set has TLS. */
WebSockets *websockets_new(uv_loop_t *loop, size_t max_size, bool is_client, GError **error);

/* Closes what is still open. Then run the loop dry, and call websockets_free(). */
void websockets_close(WebSockets *sockets);
void websockets_free(WebSockets *sockets);

/* Takes a socket whose upgrade request has been read and checked, and answers it. `key` is its
 * Sec-WebSocket-Key. NULL if that fails, and then no handler is called. */
WebSocket *websocket_adopt(WebSockets *sockets, int fd, const char *key,
                           const WebSocketHandlers *handlers, void *data);

/* Starts connecting to a ws:// or wss:// URL. If that fails, `closed` is called, later. Until a
 * message has come, it can only be closed or dropped. */
WebSocket *websocket_connect(WebSockets *sockets, const char *url,
                             const WebSocketHandlers *handlers, void *data);

void websocket_ping(WebSocket *socket);

/* Takes `text`. */
void websocket_send(WebSocket *socket, GString *text);

/* Bytes sent and not yet written. */
size_t websocket_backlog(const WebSocket *socket);

/* While held, nothing is read, so the peer is slowed down. */
void websocket_pause(WebSocket *socket, bool held);

/* Starts closing. No more messages arrive. `reason` is a constant. */
void websocket_close(WebSocket *socket, int code, const char *reason);

/* The same, without waiting for a peer that may be gone. */
void websocket_drop(WebSocket *socket);
