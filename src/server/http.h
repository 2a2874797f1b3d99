/* An HTTP/1.1 server: libmicrohttpd on the loop. It reads whole requests within their limits of
 * size and time, and lets them be answered later. */
#pragma once

#include "server/exchange.h"

#include <uv.h>

typedef struct Http Http;

typedef void HttpHandler(Exchange *exchange, void *data);

/* A listening socket, for http_open() to take; or -1. */
int http_listen(const char *host, int port, GError **error);
Http *http_open(uv_loop_t *loop, int listener, HttpHandler *handler, void *data, GError **error);

/* To stop: http_wind_down() takes no more connections and answers new requests with 503; answer the
 * rest, and run the loop until http_is_idle(); then http_close(), and run the loop again. */
void http_wind_down(Http *http);
bool http_is_idle(const Http *http);
void http_close(Http *http);

/* Further ones get 503. It depends on the limit on open files. */
int http_most_connections(const Http *http);
