/* `okayd reload`: tells the running service to reload its configuration, and prints the result. */
#include "console/options.h"

#include "console/print.h"
#include "service/reload_socket.h"

static Exit run(Invocation *cli)
{
    cli_takes_config(cli);
    if (!cli_parse(cli, 0, 0))
        return EXIT_ERROR;
    g_autoptr(GError) error = NULL;
    const char *response = reload_socket_request(cli->arena, cli_config_file(cli), &error);
    if (!response)
        return cli_fail("Not reloaded. %s", error->message);
    if (!g_str_equal(response, RELOAD_OK)) {
        cli_fail("Not reloaded; the old configuration is still in force. %s", response);
        return EXIT_REFUSED;
    }
    print_line("Reloaded.");
    return EXIT_YES;
}

const CliCommand reload_command = {
    "reload", "", "Have the running service read its configuration again.",
    "It waits for the result. The configuration and the templates change together or not at all.\n"
    "Run it on the service's machine, as root or the service's user, with the service's file.\n\n"
    "Example:\n"
    "  okayd reload -c /etc/okayd/okayd.yaml\n\n"
    "Exit: 0 reloaded; 1 the service refused it; 2 error, or no service is running.",
    run};
