/* For commands that call a running service: finding it, choosing a key, and reporting a reply. */
#pragma once

#include "cli/cli.h"
#include "okayd.h"

#define REMOTE_EXIT_CODES                                                    \
    "Exit: 0 approved, accepted, answered or resumed; 1 refused; 2 error;\n" \
    "3 the request or its permission expired; "                              \
    "4 still pending; 5 modified or revised: act on the\n"                   \
    "changed action, not the original."

typedef enum { AS_AGENT, AS_PERSON, AS_AGENT_OR_PERSON, AS_PERSON_OR_AGENT } Acting;

typedef struct {
    Invocation *cli;
    Acting acting;
    const char *agent;
    const char *person;
    const char *patience;
    const char *timeout;
    const char *last_progress;
    bool is_gate; /* Its output is not its own, so it takes no --json. */
    const char *url;
    const char *key;
    Names known_keys; /* For a gate: all that its variables and its configuration give. */
    double retries_for;
    okayd_client *client;
} Remote;

/* Adds the shared options, does cli_parse(), and makes the client. False after saying why. */
bool remote_open(Remote *remote, int least, int most);

/* Another client like the first, which shows no progress. Any thread may call it. Caller frees. */
okayd_client *remote_new_client(const Remote *remote);

/* Adds --timeout, for remote_wait(). Call it before remote_open(). */
void remote_takes_timeout(Remote *remote);

/* Keeps the reply until the command ends. */
const okayd_reply *remote_keep(Remote *remote, okayd_reply *reply);

/* Its JSON, read. */
const Json *remote_json(Remote *remote, const okayd_reply *reply);

/* Says what went wrong. A refusal of a sound call is EXIT_REFUSED; anything else EXIT_ERROR. */
Exit remote_fail(Remote *remote, const okayd_reply *reply);

/* Prints where a view stands, or with --json all of it. Any view is EXIT_YES. */
Exit remote_report(Remote *remote, okayd_reply *reply);

/* Prints a view, and returns the exit code for its status. */
Exit remote_conclude(Remote *remote, const okayd_reply *reply);

/* Waits until it is final or --timeout is over, saying for whom, and concludes. */
Exit remote_wait(Remote *remote, const char *id);

/* " -c FILE" and whatever else a command that it prints would need to act as this one does. */
const char *remote_repeat_options(Remote *remote);

/* The value of a PATH=VALUE option: JSON if it reads as JSON, else text. NULL after saying why. */
const Json *remote_assignment(Remote *remote, const char *option, const char **path);
