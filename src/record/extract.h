/* The record as a stream of text, a piece at a time, so that any amount takes little memory. */
#pragma once

#include "record/query.h"

typedef enum {
    EXTRACT_JSON,  /* One page of dossiers, as {requests, next}. */
    EXTRACT_JSONL, /* These two go on to the end, unless `limit` is given. */
    EXTRACT_CSV,
    EXTRACT_CHAIN, /* Every entry, as lines from which the chain can be verified. */
} ExtractFormat;
extern const char *const extract_format_names[]; /* Those of dossiers. */

typedef struct {
    Query query; /* Not yet read. Its `given` may also have `limit` and `after`. */
    ExtractFormat format;
    bool is_over;

    bool has_begun;
    int64_t left;
    int64_t place; /* A request's id, or an entry's number. */
} Extract;

/* Appends the next piece, which may be empty, inside the caller's transaction. Bad filters fail the
 * first. */
bool extract_next(Extract *extract, Db *db, GString *out, GError **error);
