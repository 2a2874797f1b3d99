/* `okayd redeem`: spends a permission on the action that is about to run. */
#include "console/api_client.h"

#include "console/print.h"
#include "util/json_write.h"

#include <string.h>

/* Returns the view or the {token, action} object that the argument names, which is a request id or
 * a file. On failure, sets `status` and returns NULL. */
static const Json *find_permission(ApiClient *api, const char *argument, Exit *status)
{
    *status = EXIT_ERROR;
    if (g_ascii_strncasecmp(argument, "req_", 4) != 0 || strpbrk(argument, "./"))
        return cli_read_json(api->cli, argument);
    const okayd_reply *reply = api_client_keep(api, okayd_wait(api->client, argument, 0));
    if (!reply->error)
        return api_client_json(api, reply);
    *status = api_client_fail(api, reply);
    return NULL;
}

static Exit redeem(ApiClient *api, const char *token, const Json *action)
{
    const char *text = json_canonical(api->cli->arena, action);
    const okayd_reply *reply = api_client_keep(api, okayd_redeem(api->client, token, text));
    if (reply->error)
        return api_client_fail(api, reply);
    if (!api->cli->json)
        cli_note("Redeemed %s. Run exactly this action, once:", reply->id);
    print_json(api->cli->json ? reply->json : text);
    return EXIT_YES;
}

static Exit run(Invocation *cli)
{
    ApiClient api = {cli, .key_role = AS_AGENT};
    const char *token = NULL;
    const char *action_file = NULL;
    cli_text(cli, "token", &token, "TOKEN", "The token, if there is no ID or FILE");
    cli_text(cli, "action", &action_file, "FILE",
             "The action that is about to run, as JSON; - for standard input");
    if (!api_client_open(&api, 0, 1))
        return EXIT_ERROR;
    Exit status = EXIT_ERROR;
    const Json *permission = cli->words[0] ? find_permission(&api, cli->words[0], &status) : NULL;
    if (cli->words[0] && !permission)
        return status;
    const Json *action =
        action_file ? cli_read_json(cli, action_file) : json_get(permission, "action");
    if (action_file && !action)
        return EXIT_ERROR;

    const char *request_status = json_get_text(permission, "status");
    const char *message = json_get_text(permission, "message");
    token = token ? token : json_get_text(permission, "token");
    if (!token && request_status) {
        cli_fail("There is no token to redeem. %s", message ? message : request_status);
        return EXIT_REFUSED;
    }
    if (!token || !action)
        return cli_fail(
            "Give a request's id, a file with a token and an action, or --token and --action.");
    status = redeem(&api, token, action);
    /* Without --action, the calling script may be about to run the original action, so use a
     * different exit code if the action was edited. */
    return status == EXIT_YES && !action_file && g_strcmp0(request_status, "modified") == 0
               ? EXIT_CHANGED
               : status;
}

const CliCommand redeem_command = {
    "redeem", "[ID | FILE | -]", "Spend a permission, once, on the action that is about to run.",
    "Examples:\n"
    "  okayd redeem req_1mcq3f8k2v7xd                    # prints the approved action\n"
    "  okayd redeem req_1mcq3f8k2v7xd --action plan.json # only if it is that action\n"
    "  okayd ask refund.json --json | okayd redeem -\n\n"
    "Exit: 0 go ahead; 1 refused; 2 error; 5 go ahead with the printed action, which was edited.",
    run};
