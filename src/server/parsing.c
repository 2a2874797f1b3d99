#include "server/parsing.h"

#include <glib.h>

static void parse(void *job)
{
    const Parsing *parsing = job;
    parsing->parse(parsing->data);
}

static void finish(void *job)
{
    g_autofree Parsing *parsing = job;
    parsing->done(parsing->data);
}

Workers *parser_new(uv_loop_t *loop)
{
    return workers_new(loop, 1, parse, finish);
}

void parser_run(Workers *parser, Parsing parsing, bool is_quick)
{
    if (!is_quick) {
        workers_push(parser, g_memdup2(&parsing, sizeof parsing));
        return;
    }
    parsing.parse(parsing.data);
    parsing.done(parsing.data);
}
