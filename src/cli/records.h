/* For the commands that work on the store itself, whether or not the service is running. */
#pragma once

#include "cli/cli.h"
#include "record/query.h"
#include "store/store.h"

enum { MOST_RECORD_OPTIONS = 16 };

typedef struct {
    Invocation *cli;
    Names filters; /* Declared as options, with "-" for "_". */
    const char *values[MOST_RECORD_OPTIONS];
    const Config *config;
    Query query; /* Sees every request. Every mask applies, unless --as lifts it. */
} Records;

/* Adds -c and the filters, does cli_parse() and loads the configuration; or says why not. */
bool records_open(Records *records, int least, int most);

/* A connection that lasts until the command ends. NULL after saying why. */
Db *records_connect(Records *records, DbAccess access);

/* Ends the transaction, and says what went wrong: in the store, or else `error` if it is set. */
bool records_end(Db *db, const GError *error);

/* For a long job, named such as "Checking". NULL unless standard error is a terminal. */
Progress *records_progress(const char *job);

/* Before printing anything, takes its line away. */
void records_clear_progress(void);
