/* Requests and their versions, in the store. Each call runs inside the caller's transaction. */
#pragma once

#include "db/db.h"
#include "model/request.h"

RequestId requests_last_id(Db *db);

/* Fails with PROBLEM_NOT_FOUND, or with PROBLEM_UNAVAILABLE if its rows are damaged. */
const Request *requests_load(Db *db, RequestId id, GError **error);

/* Those of the ids that are stored, sound and small, in no order and in one round trip. 0 is no id.
 */
enum { REQUESTS_PER_LOAD = 16 };
GPtrArray *requests_load_some(Db *db, const RequestId ids[REQUESTS_PER_LOAD]);

/* Every request after an id, oldest first, as rows for requests_read(). */
DbRows *requests_scan(Db *db, RequestId after);
int64_t requests_count_after(Db *db, RequestId after);

/* A row for the next three starts with these columns. */
#define REQUEST_COLUMNS                                                                     \
    "id, r.version, status, agent, kind, type, created_at, expires_at, wake_at, closed_at," \
    " erased_at, asked_key, session_key, twin_key, state, terms, edits, body, checkpoint,"  \
    " action_hash, outcome, traits, reviews, audience, confidence, target_key,"             \
    " (SELECT remarks FROM remarks WHERE request = r.id ORDER BY serial DESC LIMIT 1)"
#define REQUEST_TABLES \
    " FROM requests r LEFT JOIN versions v ON v.request = r.id AND v.version = r.version"
enum { REQUEST_COLUMN_COUNT = 27 };

RequestId requests_id_in(DbRows *row);
const Request *requests_read(DbRows *row, GError **error);

/* Whether the columns that searches and reports go by say the same as the request. */
bool requests_columns_agree(DbRows *row, const Request *request);

/* The request with an earlier version's submission and terms. NULL if those are damaged. */
const Request *requests_load_version(Db *db, const Request *request, int version);

/* `before` is what is stored now; NULL for a new request. Saving one as erased also removes its
 * versions' texts and its entries' payloads. */
void requests_save(Db *db, const Request *before, const Request *request);

/* How many an agent has pending. Whoever saves requests keeps it true. */
int64_t requests_pending_of(Db *db, const char *agent);
void requests_set_pending_of(Db *db, const char *agent, int64_t count);

/* What a `request_id` is stored as. Not set for NULL. */
IndexKey requests_key(const char *agent, const char *request_id);

/* As db_number_async(): whether any request has that key, or bars twins under `duplicate_key`. */
void requests_check_keys_async(Db *db, int64_t *is_used, const IndexKey *key,
                               const IndexKey *duplicate_key);

/* The request that this agent made with this `request_id`, or 0. Sets `fingerprint`, if not NULL,
 * to that of what was then sent. */
RequestId requests_find_key(Db *db, const char *agent, const char *request_id,
                            IndexKey *fingerprint);

/* Whether its text is long enough to be worth not loading when memory is short. */
bool requests_is_large(Db *db, RequestId id);
