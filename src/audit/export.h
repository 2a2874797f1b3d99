/* Exports audit data as text, one chunk at a time, so that an export of any size uses little
 * memory. */
#pragma once

#include "audit/query.h"

typedef enum {
    EXPORT_JSON,  /* One page of audit records, as {requests, next}. */
    EXPORT_JSONL, /* JSONL and CSV export every matching record, unless `limit` is given. */
    EXPORT_CSV,
    EXPORT_CHAIN, /* Every entry, as lines from which the chain can be verified. */
} ExportFormat;
extern const char *const export_format_names[]; /* Only the formats for audit records have names. */

typedef struct {
    Query query; /* Not yet parsed. Its `given` may also contain `limit` and `after`. */
    ExportFormat format;
    bool is_finished;

    bool has_started;
    int64_t remaining;
    int64_t place; /* The current position: a request id, or an entry's sequence number. */
} Export;

/* Appends the next chunk, which may be empty. Runs inside the caller's transaction. The first call
 * fails if the filters are invalid. */
bool export_next(Export *export, Db *db, GString *out, GError **error);
