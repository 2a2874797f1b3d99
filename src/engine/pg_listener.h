/* Listens for other nodes' commits to PostgreSQL, on its own thread and connection. */
#pragma once

#include "db/db.h"

#include <uv.h>

typedef struct PgListener PgListener;

/* Takes ownership of `db`. Calls `on_commit` on the event loop. */
PgListener *pg_listener_open(uv_loop_t *loop, Db *db, void (*on_commit)(void *data), void *data);

/* To stop the listener, call pg_listener_begin_shutdown(), run the event loop until
 * pg_listener_is_idle(), and then call pg_listener_close(). */
void pg_listener_begin_shutdown(PgListener *pg_listener);
bool pg_listener_is_idle(const PgListener *pg_listener);
void pg_listener_close(PgListener *pg_listener);
