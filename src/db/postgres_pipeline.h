/* A libpq connection in pipeline mode: statements pile up, and are answered in one round trip.
 * It never waits longer than `timeout` for the server. A failure is noted on `db`. */
#pragma once

#include "db/driver.h"

#include <libpq-fe.h>

typedef struct {
    Db *db;
    const char *url;
    Duration timeout;
    PGconn *connection;   /* NULL while there is none. */
    GHashTable *prepared; /* Each statement's name, by the address of its SQL. */
    int names_used;
    GArray *expected; /* PipelineReply */
} Pipeline;

/* Where a statement's result is to go. Each may be NULL. */
typedef struct {
    int64_t *number;
    int64_t *changes;
    PGresult **rows;   /* The caller clears them. */
    bool *was_skipped; /* Because an earlier one failed. After any other failure it may have run. */
    const char *prepares; /* The pipeline's own. */
} PipelineReply;

void pipeline_init(Pipeline *pipeline, Db *db, const char *url);
void pipeline_clear(Pipeline *pipeline);

bool pipeline_connect(Pipeline *pipeline);
void pipeline_disconnect(Pipeline *pipeline);

/* Takes `sql` as db_run() does. */
void pipeline_send(Pipeline *pipeline, const char *sql, const DbValue *values, PipelineReply reply);

/* For a statement that is not worth preparing, and has no parameters. */
void pipeline_send_once(Pipeline *pipeline, const char *sql, PipelineReply reply);

/* Waits for every reply. If the server is gone, it disconnects. */
void pipeline_wait(Pipeline *pipeline);

/* Waits for the server to say anything. False if it did not within `timeout`, or is gone. */
bool pipeline_listen(Pipeline *pipeline, Duration timeout);

DbValue pipeline_value(const PGresult *result, int row, int column);
