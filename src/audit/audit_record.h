/* A dossier: all that is on record about one request, as JSON, masked for whoever asks.
 * docs/audit.md lists its members. Each call runs inside the caller's transaction. */
#pragma once

#include "audit/query.h"
#include "store/audit_log.h"

typedef void AuditRecordHandler(const char *audit_record, void *data);

/* Hands over up to `limit` that match, newest first. `before` is as for search_page(). Returns how
 * many; or -1, with `error`, if one is damaged. */
int audit_records_page(const Query *query, Db *db, RequestId *before, int limit,
                       AuditRecordHandler *take, void *data, GError **error);

/* Whether the viewer must not get the request's hashes, from which a masked value could be guessed.
 */
bool audit_record_hides_digests(const Request *request, const Query *query);

/* An entry's payload, masked. `request` is the entry's. Returns whether anything was masked. */
bool audit_record_put_payload(GString *out, const char *key, const StoredEntry *entry,
                              const Request *request, bool hides_digests, const Query *query);
