/* A disk in memory for SQLite, which forgets what was not synced and can be made to fail. Once
 * installed, every database file in this process is on it. It serves one connection at a time. */
#pragma once

#include <glib.h>

typedef enum {
    FAULT_ONCE,  /* That one write or sync fails. */
    FAULT_FULL,  /* From then on no file can grow. */
    FAULT_POWER, /* From then on everything fails. */
} Fault;

/* Starts with an empty disk. */
void disk_install(void);

/* The fault begins at the write or sync with this number, counting from now and from 0. */
void disk_plan(Fault fault, int at);
gboolean disk_has_faulted(void);
void disk_mend(void);

/* With nothing open. Each sector that was written and not synced is kept or lost at random. */
void disk_lose_power(GRand *random);
