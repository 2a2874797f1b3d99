/* Checks Slack's tokens, scopes, channels and accounts for `okayd doctor`. */
#include "channels/slack/slack.h"

#include "channels/diagnostics.h"
#include "util/form.h"

const Remedy slack_remedies[] = {
    {"invalid_auth", "Copy the token again from the app's settings. The bot token is under OAuth & "
                     "Permissions, the app token under Basic Information."},
    {"token_", "Install the app in the workspace again, and copy its new token."},
    {"account_inactive", "Install the app in the workspace again, and copy its new token."},
    {"missing_scope", "Add the scopes in config/slack-manifest.json, and install the app again. "
                      "The app token needs connections:write."},
    {"channel_not_found", "Check the channel's id. If it is private, invite the app with /invite."},
    {"not_in_channel", "Invite the app to the channel with /invite."},
    {"is_archived", "Choose a channel that is not archived."},
    {"users_not_found",
     "No Slack account has this email address. Give their member id as `slack`."},
    {"user_not_found", "Copy the member id again from their Slack profile."},
    {0},
};

typedef struct {
    Diagnostics *diagnostics;
    const char *scopes;
} ApiCheck;

static void on_response(const SlackResponse *response, void *data)
{
    ApiCheck *check = data;
    check->scopes = arena_text(check->diagnostics->arena, response->scopes);
    diagnostics_finish_call(check->diagnostics, response->error, response->body);
}

/* Returns the error, or NULL. */
static const char *call_api(ApiCheck *check, const char *method, Names fields)
{
    Diagnostics *diagnostics = check->diagnostics;
    slack_call(diagnostics->context, diagnostics->channel->settings, method,
               form_write(diagnostics->arena, fields), on_response, check);
    return diagnostics_wait(diagnostics);
}

static void check_group(ApiCheck *check, const Group *group)
{
    Diagnostics *diagnostics = check->diagnostics;
    const char *id = channel_group_address(diagnostics->channel, group);
    if (!id)
        return;
    const char *problem = call_api(check, "conversations.info", NAMES("channel", id));
    if (!problem && service_json_bool(diagnostics->response, "/channel/is_archived"))
        problem = "is_archived";
    if (!problem && !service_json_bool(diagnostics->response, "/channel/is_member"))
        problem = "not_in_channel";
    diagnostics_add(diagnostics,
                    arena_printf(diagnostics->arena, "the channel of %s, %s", group->name, id),
                    problem, NULL);
}

static void check_person(ApiCheck *check, const Person *person)
{
    Diagnostics *diagnostics = check->diagnostics;
    if (!channel_can_reach(diagnostics->channel, person))
        return;
    const char *id = person_address(person, ADDRESS_SLACK);
    const char *problem = id ? call_api(check, "users.info", NAMES("user", id))
                             : call_api(check, "users.lookupByEmail",
                                        NAMES("email", person_address(person, ADDRESS_EMAIL)));
    bool is_deactivated = service_json_bool(diagnostics->response, "/user/deleted");
    /* A person needs no Slack account if they have only an email address and no ladder asks them in
     * Slack. */
    if (id || g_strcmp0(problem, "users_not_found") != 0 ||
        names_contain(diagnostics->channel->recipients, person->id))
        diagnostics_add(diagnostics,
                        arena_printf(diagnostics->arena, "the account of %s", person->id),
                        is_deactivated ? "it is deactivated" : problem,
                        is_deactivated ? "Remove them from the configuration." : NULL);
}

void slack_diagnose(Diagnostics *diagnostics)
{
    Arena *arena = diagnostics->arena;
    ApiCheck check = {diagnostics, NULL};
    const char *problem = call_api(&check, "auth.test", NULL);
    diagnostics_add(diagnostics, "the bot token", problem, NULL);
    if (problem)
        return;
    g_auto(GStrv) granted = g_strsplit_set(check.scopes ? check.scopes : "", ", ", -1);
    FOR_EACH_NAME(scope, NAMES("chat:write", "users:read", "users:read.email"))
        diagnostics_add(diagnostics, arena_printf(arena, "the scope %s", scope),
                        names_contain((Names)granted, scope) ? NULL : "missing_scope", NULL);
    const SlackSettings *slack = diagnostics->channel->settings;
    if (slack->app_token)
        diagnostics_add(diagnostics, "the app token",
                        call_api(&check, "apps.connections.open", NULL), NULL);

    const Directory *directory = diagnostics->config->directory;
    FOR_EACH_NAME(name, directory_group_names(arena, directory))
        check_group(&check, directory_group(directory, name));
    FOR_EACH_NAME(id, directory_person_ids(arena, directory))
        check_person(&check, directory_person(directory, id));
}
