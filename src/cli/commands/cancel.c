/* `okayd cancel`: cancels a request, or a permission that has not been redeemed. */
#include "console/api_client.h"

static Exit run(Invocation *cli)
{
    ApiClient api = {cli, .key_role = AS_AGENT_OR_PERSON};
    const char *comment = NULL;
    cli_text(cli, "comment", &comment, "TEXT", "The reason for cancelling");
    if (!api_client_open(&api, 1, 1))
        return EXIT_ERROR;
    return api_client_report(&api, okayd_cancel(api.client, cli->words[0], comment));
}

const CliCommand cancel_command = {
    "cancel", "ID", "Withdraw a request, or a permission that is not yet redeemed.",
    "Example:\n"
    "  okayd cancel req_1mcq3f8k2v7xd --comment 'The customer withdrew the claim.'\n\n"
    "Exit: 0 cancelled; 1 it is too late, or not yours; 2 error.",
    run};
