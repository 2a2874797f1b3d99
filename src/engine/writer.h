/* Runs batches. It blocks on the disk, so after start-up only the writer's thread calls it. */
#pragma once

#include "engine/batch.h"

typedef struct Writer Writer;

/* Borrows `db`, on which no other process may be writing. */
Writer *writer_new(Db *db, GError **error);
void writer_free(Writer *writer);

/* Commits the batch's commands, with whatever timers and sends are due, as one transaction, and
 * fills in the results. A command that makes the store fail is left out, and the rest are tried
 * again. */
void writer_run(Writer *writer, Batch *batch);
