/* The record as a stream of text, a piece at a time, so that any amount takes little memory. */
#pragma once

#include "audit/query.h"

typedef enum {
    EXPORT_JSON,  /* One page of dossiers, as {requests, next}. */
    EXPORT_JSONL, /* These two go on to the end, unless `limit` is given. */
    EXPORT_CSV,
    EXPORT_CHAIN, /* Every entry, as lines from which the chain can be verified. */
} ExportFormat;
extern const char *const export_format_names[]; /* Those of dossiers. */

typedef struct {
    Query query; /* Not yet read. Its `given` may also have `limit` and `after`. */
    ExportFormat format;
    bool is_over;

    bool has_begun;
    int64_t left;
    int64_t place; /* A request's id, or an entry's number. */
} Export;

/* Appends the next piece, which may be empty, inside the caller's transaction. Bad filters fail the
 * first. */
bool export_next(Export *export, Db *db, GString *out, GError **error);
