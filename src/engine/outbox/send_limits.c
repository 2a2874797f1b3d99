#include "engine/outbox/send_limits.h"

const char *send_queue_name(const Config *config, const Message *message)
{
    const Channel *channel = destination_read(config, message->destination).channel;
    bool is_shared =
        channel && channel->type->updates == UPDATE_IN_PLACE && message->purpose == PURPOSE_UPDATE;
    return is_shared ? channel->name : message->destination;
}

static SendLimits declared_limits(const Config *config, const char *queue)
{
    /* Messages for a channel that was removed are only recorded as failed. */
    static const SendLimits removed = {.max_in_flight = 64, .burst = 1};
    Destination to = destination_read(config, queue);
    if (!to.channel || !channel_reaches_people(to.channel))
        return to.channel ? to.channel->limits : removed;
    if (g_str_equal(queue, to.channel->name))
        return to.channel->type->update_limits;
    return to.person_id ? to.channel->type->person_limits : to.channel->type->group_limits;
}

SendLimits send_limits_of(const Config *config, const char *queue)
{
    SendLimits limits = declared_limits(config, queue);
    limits.max_in_flight = MAX(limits.max_in_flight, 1);
    limits.burst = MAX(limits.burst, 1);
    return limits;
}
