/* The commands that wait for a batch. Callers take turns, so one that floods delays only itself.
 * Each caller's own stay in order. */
#pragma once

#include "engine/batch.h"

typedef struct {
    GHashTable *by_caller; /* A GQueue of commands, by the address of an interned name. */
    GQueue round;          /* Those that have any. */
    guint length;
} Turns;

Turns turns_new(void);
void turns_clear(Turns *turns); /* It must be empty. */

void turns_push(Turns *turns, Command *command);
Command *turns_pop(Turns *turns); /* It must not be empty. */
