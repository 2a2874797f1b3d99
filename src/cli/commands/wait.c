/* `okayd wait`: waits until a request's status is final. */
#include "console/api_client.h"

static Exit run(Invocation *cli)
{
    ApiClient api = {cli, .key_role = AS_AGENT_OR_PERSON};
    api_client_takes_timeout(&api);
    return api_client_open(&api, 1, 1) ? api_client_wait(&api, cli->words[0]) : EXIT_ERROR;
}

const CliCommand wait_command = {
    "wait", "ID", "Wait until a request is decided.",
    "Examples:\n"
    "  okayd wait req_1mcq3f8k2v7xd\n"
    "  okayd wait req_1mcq3f8k2v7xd --timeout 5m --json\n\n" API_CLIENT_EXIT_CODES,
    run};
