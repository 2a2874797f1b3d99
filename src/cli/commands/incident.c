/* `okayd incident`: reports that an approved action went wrong. */
#include "console/api_client.h"

#include "console/print.h"

static Exit run(Invocation *cli)
{
    ApiClient api = {cli, .key_role = AS_PERSON};
    if (!api_client_open(&api, 2, 2))
        return EXIT_ERROR;
    const okayd_reply *reply =
        api_client_keep(&api, okayd_report_incident(api.client, cli->words[0], cli->words[1]));
    if (reply->error)
        return api_client_fail(&api, reply);
    if (cli->json)
        print_json(reply->json);
    else
        print_line("Recorded an incident for %s.", reply->id);
    return EXIT_YES;
}

const CliCommand incident_command = {
    "incident", "ID COMMENT", "Report that an approved action went wrong.",
    "It lowers the agent's track record, and shows in reports and replays.\n\n"
    "Example:\n"
    "  okayd incident req_1mcq3f8k2v7xd 'The customer was refunded twice.'\n\n"
    "Exit: 0 reported; 1 it was not approved, or is not yours; 2 error.",
    run};
