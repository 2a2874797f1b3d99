/* For the commands that work offline on a request's file: explain, preview and doctor. */
#pragma once

#include "cli/cli.h"
#include "core/forecast.h"
#include "engine/attempt.h"

/* `agent` may be NULL if the request names one, or there is only one. NULL after saying why. It
 * lasts until the command ends. */
const Submission *sample_read(Invocation *cli, const Config *config, const char *file,
                              const char *agent);

/* An attempt at a card for a request that is in no store, so its links and code lead nowhere.
 * Caller frees. */
Attempt *sample_attempt(Invocation *cli, const Config *config, const Request *request,
                        const char *destination);
