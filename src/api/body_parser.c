#include "api/body_parser.h"

#include <glib.h>

static void parse(void *job)
{
    const ParseJob *parse_job = job;
    parse_job->parse(parse_job->data);
}

static void finish(void *job)
{
    g_autofree ParseJob *parse_job = job;
    parse_job->done(parse_job->data);
}

ThreadPool *parser_new(uv_loop_t *loop)
{
    return thread_pool_new(loop, 1, parse, finish);
}

void parser_run(ThreadPool *parser, ParseJob parse_job, bool is_inline)
{
    if (!is_inline) {
        thread_pool_push(parser, g_memdup2(&parse_job, sizeof parse_job));
        return;
    }
    parse_job.parse(parse_job.data);
    parse_job.done(parse_job.data);
}
