#include "engine/counts.h"

const Duration decision_bounds[] = {5 * SECOND, 30 * SECOND, 2 * MINUTE, 5 * MINUTE, 15 * MINUTE,
                                    HOUR,       4 * HOUR,    DAY,        3 * DAY};

void counts_note_closed(Counts *counts, const Request *request)
{
    Ending ending = request_ending(request);
    counts->ended[ending]++;
    if (!(ENDINGS_BY_PERSON & ONLY(ending)))
        return;
    Duration took = MAX(request->closed_at - request->created_at, 0);
    counts->deciding += took;
    for (int i = 0; i <= DECISION_BOUNDS; i++)
        counts->decided_within[i] += i == DECISION_BOUNDS || took <= decision_bounds[i];
}

void counts_note_send(Counts *counts, ChannelType type, Delivery delivery)
{
    if (delivery > DELIVERY_FAILED)
        return;
    counts->sends[type][delivery]++;
    counts->is_failing[type] = delivery != DELIVERY_DONE;
}
