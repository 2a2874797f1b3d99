/* Large bodies are parsed in order on one dedicated thread. They therefore do not delay other
 * clients, and only one body at a time uses memory that is not yet counted against the limit. */
#pragma once

#include "net/thread_pool.h"

#include <stdbool.h>

enum { MAX_PARSED_ON_LOOP = 32 * 1024 };

typedef struct {
    void (*parse)(void *data); /* On the parser's thread. */
    void (*done)(void *data);  /* On the loop. */
    void *data;
} ParseJob;

ThreadPool *parser_new(uv_loop_t *loop);

/* If `is_inline` is set, both functions run before this returns. */
void parser_run(ThreadPool *parser, ParseJob parse_job, bool is_inline);
