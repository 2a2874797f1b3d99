#include "api/body_parser.h"

#include <glib.h>

static void parse(void *job)
{
    const ParseJob *parsing = job;
    parsing->parse(parsing->data);
}

static void finish(void *job)
{
    g_autofree ParseJob *parsing = job;
    parsing->done(parsing->data);
}

ThreadPool *parser_new(uv_loop_t *loop)
{
    return thread_pool_new(loop, 1, parse, finish);
}

void parser_run(ThreadPool *parser, ParseJob parsing, bool is_quick)
{
    if (!is_quick) {
        thread_pool_push(parser, g_memdup2(&parsing, sizeof parsing));
        return;
    }
    parsing.parse(parsing.data);
    parsing.done(parsing.data);
}
