/* A request's id: a 63-bit number that grows with time, written as "req_" and 13 characters that
 * sort the same way. An id is not a secret. */
#pragma once

#include "util/instant.h"

typedef int64_t RequestId; /* 0 means none. */

/* Returns an id greater than `last`, even if the clock has gone back. */
RequestId request_id_after(RequestId last, Instant now, uint32_t random);

/* Returns a lower bound for the ids of requests created at or after `time`. */
RequestId request_id_at(Instant time);

/* The time encoded in an id, which is never earlier than the request's creation. */
Instant request_id_time(RequestId id);

typedef struct {
    char text[sizeof "req_" + 13];
} RequestIdText;

RequestIdText request_id_text(RequestId id);

/* Accepts any letter case. Returns 0 if `text` is NULL or is not an id. */
RequestId request_id_parse(const char *text);

/* Writes the id as a JSON string, or null if `id` is 0. */
void request_id_put(GString *out, const char *key, RequestId id);
