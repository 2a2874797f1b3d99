/* What a report's figures suggest, in plain sentences. */
#pragma once

#include "audit/stats.h"

/* Adds any to an open array. `subject` is such as "refund requests". */
void advice_put(GString *out, const char *subject, const Stats *stats);
