#include "cli/remote.h"

static Exit run(Invocation *cli)
{
    Remote remote = {cli, .acting = AS_AGENT_OR_PERSON};
    remote_takes_timeout(&remote);
    return remote_open(&remote, 1, 1) ? remote_wait(&remote, cli->words[0]) : EXIT_ERROR;
}

const CliCommand wait_command = {
    "wait", "ID", "Wait until a request is decided.",
    "Examples:\n"
    "  okayd wait req_1mcq3f8k2v7xd\n"
    "  okayd wait req_1mcq3f8k2v7xd --timeout 5m --json\n\n" REMOTE_EXIT_CODES,
    run};
