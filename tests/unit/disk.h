/* An in-memory disk for SQLite, which can lose unsynced writes and be made to fail. Once it is
 * installed, it holds every database file of this process. It supports one connection at a time. */
#pragma once

#include <glib.h>

typedef enum {
    FAULT_ONCE,  /* A single write or sync fails. */
    FAULT_FULL,  /* From then on no file can grow. */
    FAULT_POWER, /* From then on everything fails. */
} Fault;

/* Installs the disk as SQLite's default VFS, and empties it. */
void disk_install(void);

/* Schedules `fault` to begin at write or sync number `at`, where the next one is number 0. */
void disk_schedule_fault(Fault fault, int at);
gboolean disk_has_faulted(void);
void disk_clear_fault(void);

/* Simulates a power loss: each sector that was written but not synced is kept or lost at random. No
 * file may be open. */
void disk_lose_power(GRand *random);
