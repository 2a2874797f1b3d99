/* An audit record is everything that is stored about one request, as JSON, masked for the viewer.
 * docs/audit.md lists its members. Each call runs inside the caller's transaction. */
#pragma once

#include "audit/query.h"
#include "store/audit_log.h"

typedef void AuditRecordHandler(const char *audit_record, void *data);

/* Calls `handler` with up to `limit` matching audit records, newest first. `before` works as in
 * search_page(). Returns the number of records, or -1 with `error` set if a request is damaged. */
int audit_records_page(const Query *query, Db *db, RequestId *before, int limit,
                       AuditRecordHandler *handler, void *data, GError **error);

/* Whether the request's hashes must be hidden from the viewer, because a masked value could be
 * guessed from them. */
bool audit_record_hides_digests(const Request *request, const Query *query);

/* Writes an entry's payload with the viewer's masks applied. `request` is the request that the
 * entry belongs to. Returns whether anything was masked. */
bool audit_record_put_payload(GString *out, const char *key, const StoredEntry *entry,
                              const Request *request, bool hides_digests, const Query *query);
