/* The server on the service's single port. It routes the HTTP API, the WebSocket, the web pages and
 * the channels' webhooks. */
#pragma once

#include "channels/channels.h"

typedef struct Server Server;

/* Serves on `listener`, a socket from http_server_listen(). The engine and the channels must
 * outlive the server. */
Server *server_open(uv_loop_t *loop, int listener, Engine *engine, Channels *channels,
                    GError **error);

/* Call this after a reload. It closes the sockets whose key is no longer valid, and reports a
 * failed reload in /healthz and the metrics. */
void server_note_reload(Server *server, bool has_failed);

/* To stop, call server_begin_shutdown(), which responds to long polls with 503 and closes
 * WebSockets. Run the loop until server_is_idle(). Then call server_close(), run the loop until it
 * has no handles left, and call server_free(). */
void server_begin_shutdown(Server *server);
bool server_is_idle(const Server *server);
void server_close(Server *server);
void server_free(Server *server);
