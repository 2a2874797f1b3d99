/* An HTTP/1.1 server: libmicrohttpd on the loop. It reads whole requests within their limits of
 * size and time, and lets them be answered later. */
#pragma once

#include "net/http_request.h"

#include <uv.h>

typedef struct HttpServer HttpServer;

typedef void HttpHandler(HttpRequest *http_request, void *data);

/* A listening socket, for http_server_open() to take; or -1. */
int http_server_listen(const char *host, int port, GError **error);
HttpServer *http_server_open(uv_loop_t *loop, int listener, size_t max_body_size,
                             HttpHandler *handler, void *data, GError **error);

/* To stop: http_server_stop() takes no more connections and answers new requests with 503; answer
 * the rest, and run the loop until http_server_is_idle(); then http_server_close(), and run the
 * loop again. */
void http_server_stop(HttpServer *http);
bool http_server_is_idle(const HttpServer *http);
void http_server_close(HttpServer *http);

/* Further ones get 503. It depends on the limit on open files. */
int http_server_max_connections(const HttpServer *http);
