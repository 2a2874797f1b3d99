/* The last few small requests that were committed, so that a wait or a decision that follows a
 * submit needs no read. They are dropped as soon as another process is known to have written.
 *
 * The loop changes them only while no batch is out, so the writer's thread may read them too. */
#pragma once

#include "model/request.h"

enum { REQUEST_CACHE_SIZE = 192 };

typedef struct {
    GHashTable *by_id;                   /* Request */
    RequestId order[REQUEST_CACHE_SIZE]; /* A ring, whose oldest is at `next`. */
    int next;
} RequestCache;

/* A table of requests by id, which holds a reference to each. */
GHashTable *request_table_new(void);
void request_table_put(GHashTable *table, const Request *request);

/* Call it for every request that a commit changed. */
void request_cache_note(RequestCache *cache, const Request *request);

/* Borrowed, or NULL. */
const Request *request_cache_find(const RequestCache *cache, RequestId id);
void request_cache_clear(RequestCache *cache);
