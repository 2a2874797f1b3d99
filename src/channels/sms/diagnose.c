/* Checks the Twilio account, its number and the number's webhook for `okayd doctor`. */
#include "channels/sms/sms.h"

#include "channels/diagnostics.h"
#include "util/form.h"

const Remedy sms_remedies[] = {
    {"Twilio's error 20003", "Copy account_sid and auth_token again from Twilio's console."},
    {"Twilio's error 21408", "Allow the number's country in Twilio's geographic permissions."},
    {"Twilio's error 21608", "A trial account can send only to numbers that it has verified."},
    {"Twilio's error 21610", "The recipient has opted out, and must send START to opt in."},
    {0},
};

static void on_response(const HttpResponse *response, void *data)
{
    Diagnostics *diagnostics = data;
    diagnostics_finish_call(
        diagnostics, response->status == 200 ? NULL : twilio_describe(diagnostics->arena, response),
        response->body);
}

void sms_diagnose(Diagnostics *diagnostics)
{
    Arena *arena = diagnostics->arena;
    const TwilioSettings *twilio = diagnostics->channel->settings;
    twilio_call(diagnostics->context, twilio,
                arena_printf(arena, "/IncomingPhoneNumbers.json?%s",
                             form_write(arena, NAMES("PhoneNumber", twilio->from))),
                NULL, on_response, diagnostics);
    const char *problem = diagnostics_wait(diagnostics);
    diagnostics_add(diagnostics, "the account", problem, NULL);
    if (problem)
        return;
    ServiceJson *number = service_json_get(diagnostics->response, "/incoming_phone_numbers/0");
    diagnostics_add(diagnostics, arena_printf(arena, "the number %s", twilio->from),
                    number ? NULL : "it does not belong to this account",
                    "Give one of the account's numbers as `from`.");
    const char *wanted =
        arena_printf(arena, "%s" TWILIO_REPLY_PATH, diagnostics->config->public_url);
    if (number && !twilio->polls)
        diagnostics_add(
            diagnostics, "the number's webhook",
            g_strcmp0(service_json_string(number, "/sms_url"), wanted) == 0
                ? NULL
                : "it does not point to this service",
            arena_printf(
                arena,
                "In Twilio's console, have incoming messages POSTed to %s, or set replies: poll.",
                wanted));
}
