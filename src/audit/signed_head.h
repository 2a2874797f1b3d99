/* Signed heads: a line of JSON that vouches for the log up to an entry, to be kept elsewhere. */
#pragma once

#include "store/audit_log.h"
#include "util/jwt.h"

void head_put(GString *out, const Keyring *keyring, const AuditHead *head, Instant now);

/* Reads one or more, as an array of AuditHead, oldest first. Fails with PROBLEM_INVALID_TOKEN if
 * one was not signed by these keys, and with another code if the text is not heads at all. */
GArray *heads_read(const char *text, const Keyring *keyring, GError **error);
