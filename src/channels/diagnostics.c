#include "channels/diagnostics.h"

#include "net/loop.h"

static const Remedy general_remedies[] = {
    {"SSL peer certificate",
     "The server's certificate is not trusted for this host name. For a mail server with "
     "a private CA, set ca_file."},
    {"", "Check the URL and the credentials, and that this machine can reach the service."},
    {0},
};

static const char *find_remedy(const Remedy *remedies, const char *problem)
{
    for (const Remedy *remedy = remedies; remedy && remedy->prefix; remedy++)
        if (g_str_has_prefix(problem, remedy->prefix))
            return remedy->advice;
    return NULL;
}

void diagnostics_add(Diagnostics *diagnostics, const char *check, const char *problem,
                     const char *remedy)
{
    if (problem && !remedy)
        remedy = find_remedy(diagnostics->remedies, problem);
    if (problem && !remedy)
        remedy = find_remedy(general_remedies, problem);
    Finding finding = {diagnostics->channel->name, check, problem, problem ? remedy : NULL};
    g_array_append_val(diagnostics->findings, finding);
}

static bool is_finished(void *diagnostics)
{
    return ((Diagnostics *)diagnostics)->is_finished;
}

const char *diagnostics_wait(Diagnostics *diagnostics)
{
    loop_run_until(diagnostics->context->loop, is_finished, diagnostics);
    diagnostics->is_finished = false;
    return diagnostics->problem;
}

void diagnostics_finish_call(Diagnostics *diagnostics, const char *problem, const char *response)
{
    diagnostics->is_finished = true;
    diagnostics->problem = arena_text(diagnostics->arena, problem);
    diagnostics->response = service_json_parse(diagnostics->arena, response);
}
