#include "cli/cli.h"

#include "base/json_write.h"
#include "cards/ticket.h"
#include "cli/print.h"
#include "config/load.h"
#include "store/store.h"

static Exit run(Invocation *cli)
{
    cli_takes_config(cli);
    cli_takes_json(cli);
    if (!cli_parse(cli, 0, 1))
        return EXIT_ERROR;
    g_autoptr(GError) error = NULL;
    g_autoptr(ConfigRef) config = config_load(cli_config_file(cli), WITHOUT_SECRETS, &error);
    if (!config)
        return cli_fail("%s", error->message);
    Names ids = names_of_table(cli->arena, config->people);
    const char *name = cli->words[0] || names_count(ids) != 1 ? cli->words[0] : ids[0];
    const Person *person = name ? config_person_named(config, name) : NULL;
    if (!person) {
        g_autofree char *hint = names_suggest(ids, name ? name : "");
        return cli_fail("Name a person in the configuration. %s", hint);
    }
    g_autoptr(Keys) keys = store_link_keys(config, &error);
    if (!keys)
        return cli_fail("%s", error->message);

    const char *link = ticket_link(cli->arena, config, keys_ring(keys),
                                   ticket_new(cli->arena, instant_now()), TICKET_PRINTED, person);
    if (!cli->json) {
        print_line("%s", link);
        return EXIT_YES;
    }
    g_autoptr(GString) out = g_string_new(NULL);
    json_open_object(out, NULL);
    json_put_text(out, "person", person->id);
    json_put_text(out, "url", link);
    json_close_object(out);
    print_json(out->str);
    return EXIT_YES;
}

const CliCommand login_command = {
    "login", "[PERSON]", "Print a link that signs a person in to the web pages.",
    "The link works once, within 15 minutes. This needs to read data_dir, as the service does.\n\n"
    "Example:\n"
    "  okayd login lead-a -c okayd.yaml",
    run};
