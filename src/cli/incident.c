#include "cli/remote.h"

#include "cli/print.h"

static Exit run(Invocation *cli)
{
    Remote remote = {cli, .acting = AS_PERSON};
    if (!remote_open(&remote, 2, 2))
        return EXIT_ERROR;
    const okayd_reply *reply =
        remote_keep(&remote, okayd_report_incident(remote.client, cli->words[0], cli->words[1]));
    if (reply->error)
        return remote_fail(&remote, reply);
    if (cli->json)
        print_json(reply->json);
    else
        print_line("An incident is on record against %s.", reply->id);
    return EXIT_YES;
}

const CliCommand incident_command = {
    "incident", "ID COMMENT", "Report that an approved action went wrong.",
    "It lowers the agent's track record, and shows in reports and replays.\n\n"
    "Example:\n"
    "  okayd incident req_1mcq3f8k2v7xd 'The customer was refunded twice.'\n\n"
    "Exit: 0 reported; 1 it was not approved, or is not yours; 2 error.",
    run};
