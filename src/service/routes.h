/* The service's one port: the HTTP API and the WebSocket, in front of an engine. */
#pragma once

#include "channels/channels.h"

typedef struct Server Server;

/* Listens where the engine's configuration says. Borrows the engine and the channels. */
Server *server_open(uv_loop_t *loop, int listener, Engine *engine, Channels *channels,
                    GError **error);

/* Closes the sockets whose key no longer works, and reports a failure in /healthz and the metrics.
 */
void server_note_reload(Server *server, bool has_failed);

/* To stop: server_begin_shutdown() answers long polls with 503 and closes sockets; run the loop
 * until server_is_idle(); server_close(); run the loop dry; server_free(). */
void server_begin_shutdown(Server *server);
bool server_is_idle(const Server *server);
void server_close(Server *server);
void server_free(Server *server);
