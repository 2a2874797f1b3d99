/* For the commands that work on the store itself, whether or not the service is running. */
#pragma once

#include "audit/query.h"
#include "console/options.h"
#include "store_admin/open.h"

enum { MAX_RECORD_OPTIONS = 16 };

typedef struct {
    Invocation *cli;
    Names filters; /* Declared as options, with "-" for "_". */
    const char *values[MAX_RECORD_OPTIONS];
    const Config *config;
    Query query; /* Sees every request. Every mask applies, unless --as lifts it. */
} StoreCommand;

/* Adds -c and the filters, does cli_parse() and loads the configuration; or says why not. */
bool store_command_open(StoreCommand *records, int min, int max);

/* A connection that lasts until the command ends. NULL after saying why. */
Db *store_command_connect(StoreCommand *records, DbAccess access);

/* Ends the transaction, and says what went wrong: in the store, or else `error` if it is set. */
bool store_command_end(Db *db, const GError *error);

/* For a long job, named such as "Checking". NULL unless standard error is a terminal. */
Progress *store_command_progress(const char *job);

/* Before printing anything, takes its line away. */
void store_command_clear_progress(void);
