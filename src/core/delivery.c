#include "core/delivery.h"

#include "base/json_write.h"
#include "core/ladder.h"
#include "core/policy.h"
#include "core/progress.h"

#define PATIENCE MINUTE

Instant delivery_due(const Config *config, const Request *request, const Message *message,
                     Instant now)
{
    if (message->status != request->status)
        return NEVER;
    if (message->step < 0)
        return now;
    /* An edit may have moved the request to another ladder. */
    if (message->step < request->first_step || message->step >= request_ladder(request)->count ||
        !names_contain(request_ladder(request)->steps[message->step].via, message->channel))
        return NEVER;
    return ladder_opens_at(config, request, message->step, now);
}

static void record(Step *step)
{
    static const EntryType types[] = {[DELIVERY_DONE] = ENTRY_DELIVERED,
                                      [DELIVERY_RETRY] = ENTRY_DELIVERY_FAILED,
                                      [DELIVERY_FAILED] = ENTRY_DELIVERY_FAILED,
                                      [DELIVERY_DROPPED] = ENTRY_DELIVERY_DROPPED};
    const Event *event = step->event;
    GString *payload = step_record(step, types[event->delivery], NULL);
    json_put_text(payload, "channel", event->message.channel);
    json_put_text(payload, "event", status_events[event->message.status]);
    json_put_int(payload, "version", event->version);
    json_put_int(payload, "attempt", event->message.attempts);
    if (event->message.step >= 0)
        json_put_int(payload, "step", event->message.step + 1);
    if (event->masked)
        json_put_texts(payload, "masked", event->masked);
    if (event->detail)
        json_put_text(payload, "detail", event->detail);
    if (types[event->delivery] == ENTRY_DELIVERY_FAILED)
        json_put_bool(payload, "final", event->delivery == DELIVERY_FAILED);
}

static void note_reached(Step *step, const char *channel)
{
    const Request *request = step->request;
    if (!request->delivered && terms_may_lapse_into_approval(&request->terms, request->submission))
        step_edit(step)->delivered = true;
    if (names_contain(request->unreached, channel)) {
        Request *next = step_edit(step);
        next->unreached = names_without(next->arena, next->unreached, channel);
    }
}

static void note_unreached(Step *step, const char *channel)
{
    Request *request = step_edit(step);
    request->unreached = names_with(request->arena, request->unreached, channel);
    FOR_EACH_NAME(other, request_step(request)->via)
        if (!names_contain(request->unreached, other))
            return;
    progress_move_to(step, request->step + 1);
}

void delivery_note(Step *step)
{
    const Event *event = step->event;
    const Message *message = &event->message;
    const Request *request = step->request;
    record(step);
    if (request->status != STATUS_PENDING || step->now >= request->expires_at)
        return;

    bool has_failed =
        event->delivery == DELIVERY_FAILED ||
        (event->delivery == DELIVERY_RETRY && step->now - message->created_at >= PATIENCE);
    if (event->delivery == DELIVERY_DONE)
        note_reached(step, message->channel);
    else if (has_failed && message->step == request->step && !request->queued_until)
        note_unreached(step, message->channel);
}
