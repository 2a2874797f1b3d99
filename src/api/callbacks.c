/* What Slack and Twilio post. Each channel checks its own signatures. */
#include "api/context.h"

static void acknowledge(const GError *error, const char *body, void *data)
{
    const RouteCall *call = data;
    if (error)
        http_respond_error(call->http_request, error);
    else
        http_respond(call->http_request, 200, *body == '<' ? "text/xml" : "application/json",
                     g_string_new(body));
}

static void hand_to(Receiver *receive, RouteCall *call, const char *signature_header)
{
    const HttpRequest *http_request = call->http_request;
    Callback callback = {call->path, http_request_header(http_request, signature_header),
                         http_request_header(http_request, "X-Slack-Request-Timestamp"),
                         http_request_body(http_request)};
    receive(call->server->channels, &callback, acknowledge, call);
}

void callback_from_slack(RouteCall *call)
{
    hand_to(slack_receive, call, "X-Slack-Signature");
}

void callback_from_twilio(RouteCall *call)
{
    hand_to(twilio_receive, call, "X-Twilio-Signature");
}
