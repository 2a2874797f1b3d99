/* The commands that are waiting for a batch. Callers are served round-robin, so a caller that
 * floods the queue delays only itself. Each caller's commands stay in order. */
#pragma once

#include "engine/batch.h"

typedef struct {
    GHashTable *by_caller; /* A GQueue of commands, by the address of an interned name. */
    /* The callers' queues that are not empty, in the order in which they are served. */
    GQueue round;
    guint length;
} FairQueue;

FairQueue fair_queue_new(void);
void fair_queue_clear(FairQueue *queue); /* The queue must be empty. */

void fair_queue_push(FairQueue *queue, Command *command);
Command *fair_queue_pop(FairQueue *queue); /* The queue must not be empty. */
