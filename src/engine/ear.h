/* Hears, on a thread and a connection of its own, when another node commits. */
#pragma once

#include "store/db.h"

#include <uv.h>

typedef struct Ear Ear;

/* Takes `db`. Calls `heard` on the loop. */
Ear *ear_open(uv_loop_t *loop, Db *db, void (*heard)(void *data), void *data);

/* To stop: ear_wind_down(); run the loop until ear_is_idle(); ear_close(). */
void ear_wind_down(Ear *ear);
bool ear_is_idle(const Ear *ear);
void ear_close(Ear *ear);
