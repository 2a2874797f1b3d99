/* Turns a report's statistics into advice, written as plain sentences. */
#pragma once

#include "audit/stats.h"

/* Appends advice, if there is any, to an open JSON array. `subject` names the requests, for example
 * "refund requests". */
void advice_put(GString *out, const char *subject, const Stats *stats);
