/* Shared code for the commands that use a sample request instead of the store: explain, preview and
 * doctor. */
#pragma once

#include "console/options.h"
#include "engine/outbox/attempt.h"
#include "policy/forecast.h"

/* Reads a request from a file. `agent` may be NULL if the request names its agent or only one agent
 * is configured. The result lasts until the command ends. Prints an error and returns NULL on
 * failure. */
const Submission *sample_read(Invocation *cli, const Config *config, const char *file,
                              const char *agent);

/* Creates a send attempt for the card of a request that is not stored, so the card's links and
 * reply code do not work. Caller frees. */
SendAttempt *sample_attempt(Invocation *cli, const Config *config, const Request *request,
                            const char *destination);
