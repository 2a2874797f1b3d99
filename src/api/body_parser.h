/* Large bodies are parsed on one thread of their own, in order. They then hold up no other client,
 * and only one of them at a time takes memory that the limit has not counted. */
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

/* With `is_quick`, both functions run before this returns. */
void parser_run(ThreadPool *parser, ParseJob parsing, bool is_quick);
