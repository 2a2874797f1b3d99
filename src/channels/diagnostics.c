#include "channels/diagnostics.h"

#include "channels/slack/slack.h"
#include "channels/sms/twilio.h"
#include "net/loop.h"
#include "util/form.h"
#include "util/json_write.h"

#include <string.h>

typedef struct {
    Arena *arena;
    Channels *channels;
    const Config *config;
    const Channel *channel;
    GArray *findings;

    /* The last answer. */
    bool is_answered;
    const char *problem;
    const Json *json;
    const char *scopes;
} Diagnostics;

/* By how a problem's text starts. */
static const char *const remedies[][2] = {
    {"invalid_auth", "Copy the token again from the app's settings. The bot token is under OAuth & "
                     "Permissions, the app token under Basic Information."},
    {"token_", "Install the app in the workspace again, and copy its new token."},
    {"account_inactive", "Install the app in the workspace again, and copy its new token."},
    {"missing_scope", "Add the scopes in config/slack-manifest.json, and install the app again. "
                      "The app token needs connections:write."},
    {"channel_not_found", "Check the channel's id. If it is private, invite the app with /invite."},
    {"not_in_channel", "Invite the app to the channel with /invite."},
    {"is_archived", "Name a channel that is in use."},
    {"users_not_found",
     "No Slack account has this email address. Give their member id as `slack`."},
    {"user_not_found", "Copy the member id again from their Slack profile."},
    {"Twilio's error 20003", "Copy account_sid and auth_token again from Twilio's console."},
    {"Twilio's error 21408", "Allow the number's country in Twilio's geographic permissions."},
    {"Twilio's error 21608", "A trial account can text only numbers that it has verified."},
    {"Twilio's error 21610", "They have opted out, and need to text START."},
    {"Login denied", "Check username and password."},
    {"the mail server answered 53", "Check username and password."},
    {"the mail server answered", "Check the address, and that the server lets `from` send to it."},
    {"Requested SSL level failed",
     "The server does not offer STARTTLS. Use its TLS port, with smtps://."},
    {"SSL peer certificate", "Its certificate is not trusted for this name. For a mail server with "
                             "a private CA, give ca_file."},
    {"", "Check the URL and the credentials, and that this machine can reach the service."},
};

static void find(Diagnostics *checkup, const char *check, const char *problem, const char *remedy)
{
    for (size_t i = 0; problem && !remedy; i++)
        remedy = g_str_has_prefix(problem, remedies[i][0]) ? remedies[i][1] : NULL;
    Finding finding = {checkup->channel->name, check, problem, problem ? remedy : NULL};
    g_array_append_val(checkup->findings, finding);
}

static bool is_answered(void *checkup)
{
    return ((Diagnostics *)checkup)->is_answered;
}

/* Returns the answer's problem. */
static const char *await(Diagnostics *checkup)
{
    loop_run_until(checkup->channels->loop, is_answered, checkup);
    checkup->is_answered = false;
    return checkup->problem;
}

static void answered(Diagnostics *checkup, const char *problem, const char *json)
{
    checkup->is_answered = true;
    checkup->problem = arena_text(checkup->arena, problem);
    checkup->json = json_read_own(checkup->arena, arena_text(checkup->arena, json));
}

static void on_slack(const SlackAnswer *answer, void *data)
{
    Diagnostics *checkup = data;
    checkup->scopes = arena_text(checkup->arena, answer->scopes);
    answered(checkup, answer->error, json_canonical(checkup->arena, answer->json));
}

static const char *ask_slack(Diagnostics *checkup, const char *method, Names fields)
{
    slack_call(checkup->channels, checkup->channel, method, form_write(checkup->arena, fields),
               on_slack, checkup);
    return await(checkup);
}

static void check_slack_places(Diagnostics *checkup)
{
    Arena *arena = checkup->arena;
    const Config *config = checkup->config;
    FOR_EACH_NAME(name, names_of_table(arena, config->groups)) {
        const char *id = config_group(config, name)->slack_channel;
        if (!id)
            continue;
        const char *problem = ask_slack(checkup, "conversations.info", NAMES("channel", id));
        const Json *channel = json_get(checkup->json, "channel");
        if (!problem &&
            (json_get_bool(channel, "is_archived") || !json_get_bool(channel, "is_member")))
            problem = json_get_bool(channel, "is_archived") ? "is_archived" : "not_in_channel";
        find(checkup, arena_printf(arena, "the channel of %s, %s", name, id), problem, NULL);
    }
    FOR_EACH_NAME(id, names_of_table(arena, config->people)) {
        const Person *person = config_person(config, id);
        if (!person_has_address(person, CHANNEL_SLACK))
            continue;
        const char *problem =
            person->slack
                ? ask_slack(checkup, "users.info", NAMES("user", person->slack))
                : ask_slack(checkup, "users.lookupByEmail", NAMES("email", person->email));
        bool is_gone = json_get_bool(json_get(checkup->json, "user"), "deleted");
        /* Someone with only an email address need not be in Slack at all. */
        if (person->slack || g_strcmp0(problem, "users_not_found") != 0 ||
            names_contain(config->asked_in_slack, id))
            find(checkup, arena_printf(arena, "the account of %s", id),
                 is_gone ? "it is deactivated" : problem,
                 is_gone ? "Remove them from the configuration." : NULL);
    }
}

static void check_slack(Diagnostics *checkup)
{
    const char *problem = ask_slack(checkup, "auth.test", NULL);
    find(checkup, "the bot token", problem, NULL);
    if (problem)
        return;
    g_auto(GStrv) granted = g_strsplit_set(checkup->scopes ? checkup->scopes : "", ", ", -1);
    FOR_EACH_NAME(scope, NAMES("chat:write", "users:read", "users:read.email"))
        find(checkup, arena_printf(checkup->arena, "the scope %s", scope),
             names_contain((Names)granted, scope) ? NULL : "missing_scope", NULL);
    if (checkup->channel->app_token)
        find(checkup, "the app token", ask_slack(checkup, "apps.connections.open", NULL), NULL);
    check_slack_places(checkup);
}

static void on_twilio(const HttpResponse *answer, void *data)
{
    Diagnostics *checkup = data;
    answered(checkup, answer->status == 200 ? NULL : twilio_describe(checkup->arena, answer),
             answer->body);
}

static void check_sms(Diagnostics *checkup)
{
    Arena *arena = checkup->arena;
    const Channel *twilio = checkup->channel;
    twilio_call(checkup->channels, twilio,
                arena_printf(arena, "/IncomingPhoneNumbers.json?%s",
                             form_write(arena, NAMES("PhoneNumber", twilio->from))),
                NULL, on_twilio, checkup);
    const char *problem = await(checkup);
    find(checkup, "the account", problem, NULL);
    if (problem)
        return;
    const Json *number = json_find(checkup->json, "incoming_phone_numbers.0");
    find(checkup, arena_printf(arena, "the number %s", twilio->from),
         number ? NULL : "it is not this account's",
         "Give one of the account's numbers as `from`.");
    const char *wanted = arena_printf(arena, "%s" TWILIO_REPLY_PATH, checkup->config->public_url);
    if (number && !twilio->polls)
        find(checkup, "the number's webhook",
             g_strcmp0(json_get_text(number, "sms_url"), wanted) == 0 ? NULL
                                                                      : "it does not point here",
             arena_printf(
                 arena,
                 "In Twilio's console, have incoming messages POSTed to %s, or set replies: poll.",
                 wanted));
}

static void on_mail(const HttpResponse *answer, void *checkup)
{
    answered(checkup, answer->failure, NULL);
}

static void check_email(Diagnostics *checkup)
{
    Mail mail = email_server(checkup->channel);
    smtp_send(checkup->channels->smtp, &mail, on_mail, checkup);
    find(checkup, "connecting, and signing in if the server asks", await(checkup), NULL);
}

GArray *diagnostics_run(Arena *arena, Channels *channels, const Config *config)
{
    static void (*const checks[])(Diagnostics *) = {
        [CHANNEL_SLACK] = check_slack, [CHANNEL_EMAIL] = check_email, [CHANNEL_SMS] = check_sms};
    GArray *findings = arena_adopt(arena, g_array_new(FALSE, FALSE, sizeof(Finding)),
                                   (GDestroyNotify)g_array_unref);
    for (ChannelType type = CHANNEL_SLACK; type < CHANNEL_WEBHOOK; type++) {
        Diagnostics checkup = {arena, channels, config, config_channel_of_type(config, type),
                               .findings = findings};
        if (checkup.channel)
            checks[type](&checkup);
    }
    return findings;
}

static void on_sent(SendAttempt *attempt, void *checkup)
{
    answered(checkup, attempt->receipt.detail, NULL);
}

void diagnostics_send(Arena *arena, Channels *channels, SendAttempt *attempt, GArray *findings)
{
    Diagnostics checkup = {arena, channels, attempt->config, attempt->to.channel,
                           .findings = findings};
    attempt->finished = on_sent;
    attempt->data = &checkup;
    channels_send(attempt, channels);
    const char *problem = await(&checkup);
    find(&checkup, arena_printf(arena, "a test card to %s", attempt->items->message.destination),
         problem, NULL);
    attempt_free(attempt);
}
