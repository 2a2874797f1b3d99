#include "engine/outbox/send_limits.h"

const char *send_queue_name(const Config *config, const Message *message)
{
    const Channel *channel = destination_read(config, message->destination).channel;
    bool is_shared =
        channel && channel->type == CHANNEL_SLACK && message->purpose == PURPOSE_UPDATE;
    return is_shared ? channel->name : message->destination;
}

SendLimits send_limits_of(const Config *config, const char *lane)
{
    static const SendLimits webhooks[] = {
        [FORMAT_SLACK] = {1, SECOND, 1, false},     [FORMAT_TEAMS] = {2, SECOND / 2, 2, false},
        [FORMAT_NTFY] = {4, 5 * SECOND, 50, false}, [FORMAT_PAGERDUTY] = {4, 600, 20, false},
        [FORMAT_SIGNED] = {64, 0, 1, false},        [FORMAT_STREAM] = {512, 0, 1, false},
    };
    Destination to = destination_read(config, lane);
    if (!to.channel || to.channel->type == CHANNEL_WEBHOOK)
        return webhooks[to.channel ? to.channel->format : FORMAT_SIGNED];
    if (to.channel->type == CHANNEL_EMAIL)
        return (SendLimits){1, 0, 1, true};
    if (g_str_equal(lane, to.channel->name))
        return (SendLimits){4, 1400, 6, false}; /* Under chat.update's 50 in any minute. */
    return (SendLimits){1, SECOND + SECOND / 20, 2, to.person_id};
}
