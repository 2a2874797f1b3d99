/* What Slack and Twilio post. Each channel checks its own signatures. */
#include "server/call.h"

static void acknowledge(const GError *error, const char *body, void *data)
{
    const Call *call = data;
    if (error)
        exchange_refuse(call->exchange, error);
    else
        exchange_answer_as(call->exchange, 200, *body == '<' ? "text/xml" : "application/json",
                           g_string_new(body));
}

static void hand_to(Receiver *receive, Call *call, const char *signature_header)
{
    const Exchange *exchange = call->exchange;
    Callback callback = {call->path, exchange_header(exchange, signature_header),
                         exchange_header(exchange, "X-Slack-Request-Timestamp"),
                         exchange_body(exchange)};
    receive(call->server->channels, &callback, acknowledge, call);
}

void callback_from_slack(Call *call)
{
    hand_to(slack_receive, call, "X-Slack-Signature");
}

void callback_from_twilio(Call *call)
{
    hand_to(twilio_receive, call, "X-Twilio-Signature");
}
