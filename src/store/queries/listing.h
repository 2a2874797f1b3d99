/* Pages of requests and of events, holding only what one caller may see.
 * Each call runs inside the caller's transaction, and stops early rather than grow too large. */
#pragma once

#include "db/db.h"
#include "model/request.h"

/* A place in a listing. All zeros is the start. */
typedef struct {
    Instant expires_at;
    RequestId id;
} PageCursor;

/* Caller frees. */
char *page_cursor_text(PageCursor cursor);

/* The start, if `text` is NULL or is not a bookmark. */
PageCursor page_cursor_read(const char *text);

typedef enum { STAGE_ANY, STAGE_WAITING, STAGE_QUEUED, STAGE_CLOSED } Stage;

/* Pending requests come most urgent first, any others newest first. NULL texts filter nothing. */
typedef struct {
    const char *status;
    const char *kind;
    const char *folded_type;
    const char *agent;
    const char *request_id; /* Needs `agent`. */
    const char *risk;
    Stage stage;
    RequestId id;                                      /* Just this one, if it passes the rest. */
    bool (*wants)(const Request *request, void *data); /* A further test, or NULL. */
    void *data;
    PageCursor after;
    int limit;
} ListFilter;

/* An event, with its request. */
typedef struct {
    int64_t cursor;
    const char *event; /* Lasts as long as the process. */
    const Request *request;
} RequestEvent;

/* An array of RequestEvent, which holds a reference to each request. */
GArray *request_events_new(void);

/* Appends a notice without an event for each request. Returns where the next page starts; its `id`
 * is 0 if this is the last. A page tries `wants` on 5,000 at most, so it may be empty and not the
 * last. */
PageCursor listing_requests(Db *db, const Config *config, Caller caller, const ListFilter *filter,
                            GArray *found);

/* Appends the events after the cursor `after`, up to `until`, each with its request as it is now.
 * Returns the cursor that it reached. */
int64_t listing_events(Db *db, const Config *config, Caller caller, int64_t after, int64_t until,
                       GArray *found);

/* The last hundred entries that changed a request, newest first, as a list of {seq, at, type,
 * actor, payload}. Of a payload, it has only what is never masked. */
const Json *listing_timeline(Db *db, Arena *arena, RequestId id);
