/* Calls Twilio's REST API, and describes its errors. */
#include "channels/sms/sms.h"

#include "net/service_json.h"

#define API_VERSION "/2010-04-01"

void twilio_call(ChannelContext *context, const TwilioSettings *twilio, const char *path,
                 const char *form, ResponseHandler *done, void *data)
{
    g_autofree char *url =
        g_str_has_prefix(path, API_VERSION "/")
            ? g_strconcat(twilio->url, path, NULL)
            : g_strconcat(twilio->url, API_VERSION "/Accounts/", twilio->account_sid, path, NULL);
    HttpClientRequest request = {url, .body = form, .username = twilio->account_sid,
                                 .password = twilio->auth_token, .keeps_body = true};
    http_client_send(context->http_client, &request, done, data);
}

const char *twilio_describe(Arena *arena, const HttpResponse *response)
{
    int64_t code = service_json_int(service_json_parse(arena, response->body), "/code");
    return code ? arena_printf(arena, "Twilio's error %" G_GINT64_FORMAT, code)
                : http_describe_failure(arena, response);
}

const char *twilio_failure(Arena *arena, const char *status, int64_t code)
{
    if (!names_contain(NAMES("undelivered", "failed", "canceled"), status))
        return NULL;
    return arena_printf(arena, "Twilio reports it %s, with error %d", status, (int)code);
}
