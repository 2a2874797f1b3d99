/* `okayd serve`: runs the service. */
#include "console/options.h"

#include "service/service.h"
#include "util/log.h"

static Exit run(Invocation *cli)
{
    gboolean reverts = FALSE;
    gboolean verbose = FALSE;
    cli_takes_config(cli);
    cli_flag(cli, "verbose", &verbose, "Log every event of every request");
    cli_flag(cli, "revert", &reverts,
             "Among several nodes: start even if a newer configuration has replaced this one");
    if (!cli_parse(cli, 0, 0))
        return EXIT_ERROR;
    log_is_verbose = verbose;
    g_autoptr(GError) error = NULL;
    return service_run(cli_config_file(cli), reverts, &error) ? EXIT_YES
                                                              : cli_fail("%s", error->message);
}

const CliCommand serve_command = {
    "serve", "", "Run the service.",
    "It logs to standard error. `okayd reload` or SIGHUP reloads the configuration. SIGTERM or\n"
    "Ctrl-C stops it, and pending requests continue at the next start.\n\n"
    "Example:\n"
    "  okayd serve -c /etc/okayd/okayd.yaml",
    run};
