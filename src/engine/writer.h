/* Runs batches. The writer blocks on the store, so after start-up only the writer thread calls
 * it. */
#pragma once

#include "engine/batch.h"
#include "store_admin/open.h"

typedef struct Writer Writer;

/* Borrows `store`. A store without a rollback guard belongs to a command-line tool, and needs no
 * keys. */
Writer *writer_new(const Store *store);
void writer_free(Writer *writer);

/* Commits the batch's commands, with any timers and sends that are due, as one transaction, and
 * fills in the results. If a command makes the store fail, the batch is retried without it. Nothing
 * is retried after a commit that may have taken effect. */
void writer_run(Writer *writer, Batch *batch);

/* Starts the service when nothing can be written. Fills in the batch as if it had activated its
 * configuration. Returns false unless that configuration is already active and the store has not
 * been rolled back. */
bool writer_start_read_only(Writer *writer, Batch *batch);

/* Commits one job without a running engine, for a command-line tool. The job has no keyring. */
bool writer_run_job(Db *db, const Config *config, JobFunction *job, void *data, GError **error);
