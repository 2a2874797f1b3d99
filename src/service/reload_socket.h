/* The Unix socket through which `okayd reload` reaches the service. To connect is to ask for a
 * reload. The service answers RELOAD_OK or the error, and closes the connection.
 *
 * It is an abstract socket, named for the configuration file, so it needs no writable folder. Such
 * a socket has no permissions: each end checks the other's user. */
#pragma once

#include "util/text.h"

#include <uv.h>

#define RELOAD_OK "ok"

typedef struct ReloadSocket ReloadSocket;

/* Calls `asked` for each client. If the socket cannot be made, that is logged, and nobody asks. */
ReloadSocket *reload_socket_open(uv_loop_t *loop, const char *config_file,
                                 void (*asked)(void *data), void *data);
/* A reload is reading the file now, so its result is the answer for all who have asked. */
void reload_socket_note_reading(ReloadSocket *reload_socket);
void reload_socket_answer(ReloadSocket *reload_socket, const char *answer);
/* The loop must run again to finish freeing. */
void reload_socket_close(ReloadSocket *reload_socket);

/* For the command: asks the service that was started with this file, and returns its answer. */
const char *reload_socket_ask(Arena *arena, const char *config_file, GError **error);
