/* One HTTP request and its answer. It is valid until it has been answered or dropped. */
#pragma once

#include "base/instant.h"
#include "base/text.h"

typedef struct Exchange Exchange;

/* Large bodies, answers and waits share a budget of memory. This sets the exchange's share to
 * `size`, until it is over; or fails if there is not that much left. */
bool exchange_reserve(Exchange *exchange, size_t size, GError **error);

/* What these return lasts as long as the exchange. */
Arena *exchange_arena(Exchange *exchange);
const char *exchange_method(const Exchange *exchange);
const char *exchange_path(const Exchange *exchange);
const char *exchange_header(const Exchange *exchange, const char *name); /* NULL if absent. */
const char *exchange_only_header(const Exchange *exchange,
                                 const char *name); /* NULL if repeated. */
const char *exchange_cookie(const Exchange *exchange, const char *name);
const char *exchange_peer(Exchange *exchange); /* Its IP address. */
const GString *exchange_body(const Exchange *exchange);

/* The query's names and values, in turn. A name without a value has an empty one. */
Names exchange_query(Exchange *exchange);

/* Adds a header to the answer, which is yet to be given. */
void exchange_add_header(Exchange *exchange, const char *name, const char *value);

/* Each takes the text. */
void exchange_answer_as(Exchange *exchange, unsigned status, const char *type, GString *body);
void exchange_answer(Exchange *exchange, unsigned status, GString *json);

/* Answers 200 with a body in pieces. Feed it the first at once, and another, or break off, each
 * time that `more` is called. Until then the exchange stays valid. Feeding takes the text. */
void exchange_stream(Exchange *exchange, const char *type, void (*more)(void *data), void *data);
void exchange_feed(Exchange *exchange, GString *piece, bool is_last);
void exchange_break_off(Exchange *exchange);

/* Answers with an RFC 9457 problem. */
void exchange_refuse(Exchange *exchange, const GError *error);

/* Calls `over` after `wait`, or sooner if the client leaves, unless it is answered first. */
void exchange_park(Exchange *exchange, Duration wait, void (*over)(void *data), void *data);

/* A copy of its socket, for another protocol to take over; -1 if there is none to spare. When that
 * is done with it, call exchange_drop(). */
int exchange_take_socket(Exchange *exchange);
void exchange_drop(Exchange *exchange);
