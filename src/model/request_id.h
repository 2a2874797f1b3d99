/* A request's id: a 63-bit number that grows with time, written as "req_" and 13 characters that
 * sort the same way. An id is not a secret. */
#pragma once

#include "util/instant.h"

typedef int64_t RequestId; /* 0 means none. */

/* An id after `last`, whatever the clock has done. */
RequestId request_id_after(RequestId last, Instant now, uint32_t random);

/* No request made at or after `time` has a lower id. */
RequestId request_id_at(Instant time);

/* No earlier than when the request was made. */
Instant request_id_time(RequestId id);

typedef struct {
    char text[sizeof "req_" + 13];
} RequestIdText;

RequestIdText request_id_text(RequestId id);

/* Takes any letter case. 0 if `text` is NULL or not an id. */
RequestId request_id_parse(const char *text);

/* A JSON member with the id's text, or null. */
void request_id_put(GString *out, const char *key, RequestId id);
