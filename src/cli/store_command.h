/* Shared code for the commands that open the store directly, whether or not the service is
 * running. */
#pragma once

#include "audit/query.h"
#include "console/options.h"
#include "store_admin/open.h"

enum { MAX_FILTER_OPTIONS = 16 };

typedef struct {
    Invocation *cli;
    Names filters; /* Declared as options, with "-" for "_". */
    const char *values[MAX_FILTER_OPTIONS];
    const Config *config;
    /* Covers every request. All masks apply, except those that the --as person may see through. */
    Query query;
} StoreCommand;

/* Declares -c and the filters, calls cli_parse() and loads the configuration. Prints an error and
 * returns false on failure. */
bool store_command_open(StoreCommand *command, int min, int max);

/* Opens a connection that lasts until the command ends. Prints an error and returns NULL on
 * failure. */
Db *store_command_connect(StoreCommand *command, DbAccess access);

/* Ends the transaction. If it failed, prints the database's error; otherwise prints `error` if that
 * is set. Returns true if there was no error. */
bool store_command_end(Db *db, const GError *error);

/* Returns a progress callback for a long job with a label such as "Checking", or NULL if standard
 * error is not a terminal. */
Progress *store_command_progress(const char *job);

/* Erases the progress line. Call it before printing anything else. */
void store_command_clear_progress(void);
