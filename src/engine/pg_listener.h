/* Hears, on a thread and a connection of its own, when another node commits. */
#pragma once

#include "db/db.h"

#include <uv.h>

typedef struct PgListener PgListener;

/* Takes `db`. Calls `heard` on the loop. */
PgListener *pg_listener_open(uv_loop_t *loop, Db *db, void (*heard)(void *data), void *data);

/* To stop: pg_listener_begin_shutdown(); run the loop until pg_listener_is_idle();
 * pg_listener_close(). */
void pg_listener_begin_shutdown(PgListener *pg_listener);
bool pg_listener_is_idle(const PgListener *pg_listener);
void pg_listener_close(PgListener *pg_listener);
