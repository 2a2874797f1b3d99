#include "engine/counters.h"

const Duration decision_bounds[] = {5 * SECOND, 30 * SECOND, 2 * MINUTE, 5 * MINUTE, 15 * MINUTE,
                                    HOUR,       4 * HOUR,    DAY,        3 * DAY};

void counters_note_closed(Counters *counts, const Request *request)
{
    Outcome outcome = request_outcome(request);
    counts->ended[outcome]++;
    if (!(OUTCOMES_BY_PERSON & ONLY(outcome)))
        return;
    Duration took = MAX(request->closed_at - request->created_at, 0);
    counts->deciding += took;
    for (int i = 0; i <= DECISION_BOUNDS; i++)
        counts->decided_within[i] += i == DECISION_BOUNDS || took <= decision_bounds[i];
}

void counters_note_send(Counters *counts, ChannelType type, DeliveryStatus delivery)
{
    if (delivery > DELIVERY_FAILED)
        return;
    counts->sends[type][delivery]++;
    counts->is_failing[type] = delivery != DELIVERY_DONE;
}
