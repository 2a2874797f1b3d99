/* One HTTP request and its answer. It is valid until it has been answered or dropped. */
#pragma once

#include "util/instant.h"
#include "util/text.h"

typedef struct HttpRequest HttpRequest;

/* Large bodies, answers and waits share a budget of memory. This sets the exchange's share to
 * `size`, until it is over; or fails if there is not that much left. */
bool http_request_reserve_memory(HttpRequest *http_request, size_t size, GError **error);

/* What these return lasts as long as the exchange. */
Arena *http_request_arena(HttpRequest *http_request);
const char *http_request_method(const HttpRequest *http_request);
const char *http_request_path(const HttpRequest *http_request);
const char *http_request_header(const HttpRequest *http_request,
                                const char *name); /* NULL if absent. */
const char *http_request_only_header(const HttpRequest *http_request,
                                     const char *name); /* NULL if repeated. */
const char *http_request_cookie(const HttpRequest *http_request, const char *name);
const char *http_request_peer(HttpRequest *http_request); /* Its IP address. */
const GString *http_request_body(const HttpRequest *http_request);

/* The query's names and values, in turn. A name without a value has an empty one. */
Names http_request_query(HttpRequest *http_request);

/* Adds a header to the answer, which is yet to be given. */
void http_add_response_header(HttpRequest *http_request, const char *name, const char *value);

/* Each takes the text. */
void http_respond(HttpRequest *http_request, unsigned status, const char *type, GString *body);
void http_respond_json(HttpRequest *http_request, unsigned status, GString *json);

/* Answers 200 with a body in pieces. Feed it the first at once, and another, or break off, each
 * time that `more` is called. Until then the exchange stays valid. Feeding takes the text. */
void http_stream_start(HttpRequest *http_request, const char *type, void (*more)(void *data),
                       void *data);
void http_stream_write(HttpRequest *http_request, GString *piece, bool is_last);
void http_stream_abort(HttpRequest *http_request);

/* Answers with an RFC 9457 problem. */
void http_respond_error(HttpRequest *http_request, const GError *error);

/* Calls `over` after `wait`, or sooner if the client leaves, unless it is answered first. */
void http_request_wait(HttpRequest *http_request, Duration wait, void (*over)(void *data),
                       void *data);

/* A copy of its socket, for another protocol to take over; -1 if there is none to spare. When that
 * is done with it, call http_request_drop(). */
int http_request_take_socket(HttpRequest *http_request);
void http_request_drop(HttpRequest *http_request);
