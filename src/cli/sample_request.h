/* For the commands that work offline on a request's file: explain, preview and doctor. */
#pragma once

#include "console/options.h"
#include "engine/outbox/attempt.h"
#include "policy/forecast.h"

/* `agent` may be NULL if the request names one, or there is only one. NULL after saying why. It
 * lasts until the command ends. */
const Submission *sample_read(Invocation *cli, const Config *config, const char *file,
                              const char *agent);

/* An attempt at a card for a request that is in no store, so its links and code lead nowhere.
 * Caller frees. */
SendAttempt *sample_attempt(Invocation *cli, const Config *config, const Request *request,
                            const char *destination);
