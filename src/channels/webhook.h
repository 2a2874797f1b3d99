/* Named webhooks and agents' callbacks, signed as Standard Webhooks. */
#pragma once

#include "engine/engine.h"
#include "net/transfers.h"

/* Makes one attempt, and finishes it. */
void webhook_send(Transfers *transfers, Attempt *attempt);

/* The value of the webhook-signature header. Caller frees. */
char *webhook_signature(Span secret, const char *id, const char *timestamp, const GString *body);
