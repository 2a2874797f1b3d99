/* A signed head is a line of JSON that attests to the audit log up to one entry. It is meant to be
 * kept outside the store. */
#pragma once

#include "store/audit_log.h"
#include "util/jwt.h"

void head_put(GString *out, const Keyring *keyring, const AuditHead *head, Instant now);

/* Parses one or more signed heads into an array of AuditHead, oldest first. Fails with
 * PROBLEM_INVALID_TOKEN if a head was not signed by these keys, and with another code if the text
 * does not consist of signed heads. */
GArray *heads_read(const char *text, const Keyring *keyring, GError **error);
