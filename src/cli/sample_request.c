#include "cli/sample_request.h"

static const Agent *find_agent(Invocation *cli, const Config *config, const char *name)
{
    Names ids = names_of_table(cli->arena, config->agents);
    if (!name && names_count(ids) == 1)
        name = ids[0];
    if (!name) {
        cli_fail("The request has no agent_id. Say who asks with --agent.");
        return NULL;
    }
    const char *folded = arena_take(cli->arena, text_fold(name));
    FOR_EACH_NAME(id, ids)
        if (g_str_equal(arena_take(cli->arena, text_fold(id)), folded))
            return config_agent(config, id);
    g_autofree char *hint = names_suggest(ids, name);
    cli_fail("There is no agent \"%s\". %s", name, hint);
    return NULL;
}

const Submission *sample_read(Invocation *cli, const Config *config, const char *file,
                              const char *agent_name)
{
    const GString *text = cli_read(cli, file);
    g_autoptr(GError) error = NULL;
    const Json *fields =
        text ? json_read(cli->arena, text->str, text->len, JSON_OWN_DEPTH, &error) : NULL;
    const Agent *agent =
        fields
            ? find_agent(cli, config, agent_name ? agent_name : json_get_text(fields, "agent_id"))
            : NULL;
    const Submission *submission =
        agent ? submission_parse(text->str, text->len, agent->id, NULL, &error) : NULL;
    if (error)
        cli_fail("%s: %s", file, error->message);
    return submission
               ? arena_adopt(cli->arena, (void *)submission, (GDestroyNotify)submission_unref)
               : NULL;
}

SendAttempt *sample_attempt(Invocation *cli, const Config *config, const Request *request,
                            const char *destination)
{
    const Keyring *keyring = arena_adopt(cli->arena, keyring_new(), (GDestroyNotify)keyring_free);
    OutboxItem item = {{request->id, destination, .status = request->status,
                        .version = request->version, .created_at = request->created_at},
                       request};
    SendAttempt *attempt = attempt_new(config, keyring, &item, 1);
    attempt->code = -1;
    return attempt;
}
