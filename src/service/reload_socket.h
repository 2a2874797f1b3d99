/* The Unix socket through which `okayd reload` reaches the service. Connecting requests a reload.
 * The service responds with RELOAD_OK or the error, and closes the connection.
 *
 * It is an abstract socket, named after the configuration file, so it needs no writable folder. An
 * abstract socket has no permissions, so each end checks the other's user id. */
#pragma once

#include "util/text.h"

#include <uv.h>

#define RELOAD_OK "ok"

typedef struct ReloadSocket ReloadSocket;

/* Calls `on_request` for each client. If the socket cannot be created, a warning is logged and
 * `on_request` is never called. */
ReloadSocket *reload_socket_open(uv_loop_t *loop, const char *config_file,
                                 void (*on_request)(void *data), void *data);
/* Call this when a reload starts to read the file. The next reload_socket_respond() goes to the
 * clients that have connected so far. */
void reload_socket_begin_reload(ReloadSocket *reload_socket);
void reload_socket_respond(ReloadSocket *reload_socket, const char *response);
/* The loop must run again to finish freeing. */
void reload_socket_close(ReloadSocket *reload_socket);

/* For `okayd reload`: requests a reload from the service that was started with this file, and
 * returns its response. */
const char *reload_socket_request(Arena *arena, const char *config_file, GError **error);
