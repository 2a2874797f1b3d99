/* Requests and their versions, in the store. Each call runs inside the caller's transaction. */
#pragma once

#include "core/request.h"
#include "store/db.h"

RequestId requests_last_id(Db *db);

/* Fails with PROBLEM_NOT_FOUND, or with PROBLEM_UNAVAILABLE if its rows are damaged. */
const Request *requests_load(Db *db, RequestId id, GError **error);

/* `before` is what is stored now; NULL for a new request. */
void requests_save(Db *db, const Request *before, const Request *request);

/* The request that this agent made with this `request_id`, or 0. Sets `fingerprint`, if not NULL,
 * to that of what was then sent. */
RequestId requests_find_key(Db *db, const char *agent, const char *request_id,
                            IndexKey *fingerprint);

/* Up to `limit` requests whose timers are due, earliest first. An array of RequestId. */
GArray *requests_due(Db *db, Instant now, int limit);
Instant requests_next_due(Db *db); /* NEVER if no timer is set. */
void requests_postpone(Db *db, RequestId id, Instant until);

/* After a change of configuration every pending request is looked at again, a few at a time. */
void requests_start_review(Db *db);

/* The next `limit` to look at, as an array of RequestId. With fewer, the review is over. */
GArray *requests_take_for_review(Db *db, int limit);
