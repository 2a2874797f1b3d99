/* For commands that call a running service: finding it, choosing a key, and reporting a reply. */
#pragma once

#include "console/options.h"
#include "okayd.h"

#define API_CLIENT_EXIT_CODES                                                \
    "Exit: 0 approved, accepted, answered or resumed; 1 refused; 2 error;\n" \
    "3 the request or its permission expired; "                              \
    "4 still pending; 5 modified or revised: act on the\n"                   \
    "changed action, not the original."

typedef enum { AS_AGENT, AS_PERSON, AS_AGENT_OR_PERSON, AS_PERSON_OR_AGENT } KeyRole;

typedef struct {
    Invocation *cli;
    KeyRole acting;
    const char *agent;
    const char *person;
    const char *retry;
    const char *timeout;
    const char *last_progress;
    bool is_gate; /* Its output is not its own, so it takes no --json. */
    const char *url;
    const char *key;
    Names known_keys; /* For a gate: all that its variables and its configuration give. */
    double retries_for;
    okayd_client *client;
} ApiClient;

/* Adds the shared options, does cli_parse(), and makes the client. False after saying why. */
bool api_client_open(ApiClient *api, int min, int max);

/* Another client like the first, which shows no progress. Any thread may call it. Caller frees. */
okayd_client *api_client_new_client(const ApiClient *api);

/* Adds --timeout, for api_client_wait(). Call it before api_client_open(). */
void api_client_takes_timeout(ApiClient *api);

/* Keeps the reply until the command ends. */
const okayd_reply *api_client_keep(ApiClient *api, okayd_reply *reply);

/* Its JSON, read. */
const Json *api_client_json(ApiClient *api, const okayd_reply *reply);

/* Says what went wrong. A refusal of a sound call is EXIT_REFUSED; anything else EXIT_ERROR. */
Exit api_client_fail(ApiClient *api, const okayd_reply *reply);

/* Prints where a view stands, or with --json all of it. Any view is EXIT_YES. */
Exit api_client_report(ApiClient *api, okayd_reply *reply);

/* Prints a view, and returns the exit code for its status. */
Exit api_client_finish(ApiClient *api, const okayd_reply *reply);

/* Waits until it is final or --timeout is over, saying for whom, and concludes. */
Exit api_client_wait(ApiClient *api, const char *id);

/* " -c FILE" and whatever else a command that it prints would need to act as this one does. */
const char *api_client_repeat_options(ApiClient *api);

/* The value of a PATH=VALUE option: JSON if it reads as JSON, else text. NULL after saying why. */
const Json *api_client_assignment(ApiClient *api, const char *option, const char **path);
