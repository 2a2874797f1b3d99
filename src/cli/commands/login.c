/* `okayd login`: prints a single-use link that signs a person in to the web pages. */
#include "console/options.h"

#include "auth/login_token.h"
#include "config/load.h"
#include "console/print.h"
#include "store/clock.h"
#include "store_admin/config_history.h"
#include "store_admin/open.h"
#include "util/json_write.h"

static const char *make_link(Arena *arena, const Config *config, const Person *person,
                             GError **error)
{
    g_autoptr(Store) store =
        store_exists(config) ? store_join(config, DB_READ, error) : store_open(config, error);
    if (!store)
        return NULL;
    db_begin(store->db, DB_READ);
    config_history_load(store->db, config);
    const char *link = login_token_link(arena, config, keys_ring(store->keys),
                                        login_token_new(arena, clock_steady_now(store->db)),
                                        LOGIN_TOKEN_PRINTED, person);
    return db_end(store->db, error) ? link : NULL;
}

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
    Names ids = directory_person_ids(cli->arena, config->directory);
    const char *name = cli->words[0] || names_count(ids) != 1 ? cli->words[0] : ids[0];
    const Person *person = name ? directory_find(config->directory, name) : NULL;
    if (!person) {
        g_autofree char *hint = names_suggest(ids, name ? name : "");
        return cli_fail("Name a person in the configuration. %s", hint);
    }
    const char *link = make_link(cli->arena, config, person, &error);
    if (!link)
        return cli_fail("%s", error->message);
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
    "The link works once, within 15 minutes. This reads the store, as `okayd audit` does.\n\n"
    "Example:\n"
    "  okayd login lead-a -c okayd.yaml",
    run};
