/* Caches the most recently committed small requests, so that a wait or a decision that follows a
 * submit needs no read. The cache is cleared as soon as another process is known to have written.
 *
 * The event loop changes the cache only while no batch is in progress, so the writer thread may
 * read it too. */
#pragma once

#include "model/request.h"

enum { REQUEST_CACHE_SIZE = 192 };

typedef struct {
    GHashTable *by_id;                   /* Request */
    RequestId order[REQUEST_CACHE_SIZE]; /* A ring buffer. The oldest id is at `next`. */
    int next;
} RequestCache;

/* A table of requests by id, which holds a reference to each. */
GHashTable *request_table_new(void);
void request_table_put(GHashTable *table, const Request *request);

/* Call it for every request that a commit changed. */
void request_cache_note(RequestCache *cache, const Request *request);

/* Returns a borrowed request, or NULL. */
const Request *request_cache_find(const RequestCache *cache, RequestId id);
void request_cache_clear(RequestCache *cache);
