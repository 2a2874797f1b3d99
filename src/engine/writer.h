/* Runs batches. It blocks on the store, so after start-up only the writer's thread calls it. */
#pragma once

#include "engine/batch.h"
#include "store/keys.h"

typedef struct Writer Writer;

/* Borrows both. `keys` is NULL unless it writes for a service. */
Writer *writer_new(Db *db, Keys *keys);
void writer_free(Writer *writer);

/* Commits the batch's commands, with whatever timers and sends are due, as one transaction, and
 * fills in the results. A command that makes the store fail is left out, and the rest are tried
 * again. Nothing is tried again after a commit that may have taken effect. */
void writer_run(Writer *writer, Batch *batch);
