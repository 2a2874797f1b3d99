/* The commands that wait for a batch. Callers take turns, so one that floods delays only itself.
 * Each caller's own stay in order. */
#pragma once

#include "engine/batch.h"

typedef struct {
    GHashTable *by_caller; /* A GQueue of commands, by the address of an interned name. */
    GQueue round;          /* Those that have any. */
    guint length;
} FairQueue;

FairQueue fair_queue_new(void);
void fair_queue_clear(FairQueue *queue); /* It must be empty. */

void fair_queue_push(FairQueue *queue, Command *command);
Command *fair_queue_pop(FairQueue *queue); /* It must not be empty. */
