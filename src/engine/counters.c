#include "engine/counters.h"

const Duration decision_bounds[] = {5 * SECOND, 30 * SECOND, 2 * MINUTE, 5 * MINUTE, 15 * MINUTE,
                                    HOUR,       4 * HOUR,    DAY,        3 * DAY};

void counters_note_closed(Counters *counts, const Request *request)
{
    Outcome outcome = request_outcome(request);
    counts->ended[outcome]++;
    if (!(OUTCOMES_BY_PERSON & ONLY(outcome)))
        return;
    Duration elapsed = MAX(request->closed_at - request->created_at, 0);
    counts->total_decision_time += elapsed;
    for (int i = 0; i <= DECISION_BOUNDS; i++)
        counts->decided_within[i] += i == DECISION_BOUNDS || elapsed <= decision_bounds[i];
}

const ChannelCounters *counters_of_channel(const Counters *counts, const ChannelType *type)
{
    const ChannelCounters *channel = counts->channels;
    while (channel->type_name && !g_str_equal(channel->type_name, type->name))
        channel++;
    return channel;
}

void counters_note_send(Counters *counts, const ChannelType *type, DeliveryStatus delivery)
{
    if (delivery > DELIVERY_FAILED)
        return;
    ChannelCounters *channel = (ChannelCounters *)counters_of_channel(counts, type);
    channel->type_name = type->name;
    channel->sends[delivery]++;
    channel->is_failing = delivery != DELIVERY_DONE;
}
