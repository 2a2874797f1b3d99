/* A request's state in sentences, for a person or as a model's tool result.
 * They quote nothing from the action, so they need no masking. Caller frees each. */
#pragma once

#include "model/request.h"

/* The view's `message`: where it stands, and what its agent should do. */
char *status_text_message(const Config *config, const Request *request, Permission permission);

/* How a closed request ended, such as "Approved by Finance manager." */
char *status_text_outcome(const Config *config, const Request *request);

/* Why it was routed as it was, such as "It falls under "large refund"." */
char *status_text_why(const Request *request);

/* People who acted on the request, by name, such as "Support lead A and Finance manager". */
char *status_text_people(const Config *config, const Request *request, Names ids);
