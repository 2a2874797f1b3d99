/* Runs batches. It blocks on the store, so after start-up only the writer's thread calls it. */
#pragma once

#include "engine/batch.h"
#include "store_admin/open.h"

typedef struct Writer Writer;

/* Borrows the store. One without a guard is a command's, and needs no keys. */
Writer *writer_new(const Store *store);
void writer_free(Writer *writer);

/* Commits the batch's commands, with whatever timers and sends are due, as one transaction, and
 * fills in the results. A command that makes the store fail is left out, and the rest are tried
 * again. Nothing is tried again after a commit that may have taken effect. */
void writer_run(Writer *writer, Batch *batch);

/* For a start at which nothing can be written. Fills the batch in as if it had adopted its
 * configuration; or returns false, unless that is in force already and the store is as it was left.
 */
bool writer_start_read_only(Writer *writer, Batch *batch);

/* Commits one job without a running engine, for a command-line tool. The job has no keyring. */
bool writer_run_job(Db *db, const Config *config, JobFunction *job, void *data, GError **error);
