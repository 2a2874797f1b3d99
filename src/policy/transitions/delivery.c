#include "policy/transitions/delivery.h"

#include "policy/access.h"
#include "policy/rules.h"
#include "policy/transitions/escalation.h"
#include "policy/transitions/ladder.h"
#include "util/json_write.h"

static void send(Transition *transition, const char *destination, Purpose purpose, int version)
{
    const Request *request = transition->request;
    const Channel *channel = destination_read(transition->config, destination).channel;
    /* One that has gone is sent to all the same, so that its failure is on record. */
    if (channel && !(channel->events & ONLY(request->status)))
        return;
    Message message = {
        .request = request->id,
        .destination = destination,
        .cause = transition->entries->len - 1,
        .purpose = purpose,
        .status = request->status,
        .version = version,
        .step = request->step,
        .urgency = request_urgency(request, transition->now),
        .created_at = transition->now,
    };
    g_array_append_val(transition->messages, message);
}

static void send_card(Transition *transition, const char *destination)
{
    Request *request = transition_edit(transition);
    request->notified = names_with(request->arena, request->notified, destination);
    request->step_destinations =
        names_with(request->arena, request->step_destinations, destination);
    send(transition, destination, PURPOSE_CARD, request->version);
}

/* Where the current step's cards go for these people. */
static Names destinations_for(Transition *transition, Names people)
{
    Arena *arena = transition_edit(transition)->arena;
    const LadderStep *at = request_step(transition->request);
    const Group *group = directory_group(transition->config->directory, at->group);
    const char **destinations = ARENA_NEW(transition->arena, const char *,
                                          names_count(at->via) * (names_count(people) + 1) + 1);
    const char **next = destinations;
    FOR_EACH_NAME(name, at->via) {
        const Channel *channel = config_channel(transition->config, name);
        if (!channel || !channel_reaches_people(channel))
            *next++ = name;
        else if (channel_group_address(channel, group))
            *next++ = destination_of_group(arena, channel, group);
        else
            FOR_EACH_NAME(id, people)
                *next++ = destination_of_person(arena, channel, id);
    }
    return destinations;
}

void delivery_send_cards(Transition *transition, Names people)
{
    FOR_EACH_NAME(destination, destinations_for(transition, people))
        send_card(transition, destination);
}

void delivery_forget_old_addresses(Transition *transition)
{
    Request *request = transition_edit(transition);
    FOR_EACH_NAME(destination, request->notified) {
        if (destination_generation(transition->config, destination) <= request->generation)
            continue;
        request->notified = names_without(request->arena, request->notified, destination);
        request->step_destinations =
            names_without(request->arena, request->step_destinations, destination);
        request->failed_destinations =
            names_without(request->arena, request->failed_destinations, destination);
        request->delivered_at = 0;
    }
}

void delivery_send_missing_cards(Transition *transition)
{
    Request *request = transition_edit(transition);
    if (request->queued_until || !request->messaged_at)
        return;
    /* A card for someone who is not at work waits for their opening. */
    Names people = ladder_people(transition->arena, transition->config, request, request->step,
                                 transition->now);
    Names missing = NULL;
    FOR_EACH_NAME(destination, destinations_for(transition, people))
        if (!names_contain(request->step_destinations, destination))
            missing = names_with(transition->arena, missing, destination);
    if (!missing)
        return;

    GString *payload = transition_record(transition, ENTRY_NOTIFIED, NULL);
    json_put_int(payload, "step", request->step + 1);
    json_put_text(payload, "group", request_step(request)->group);
    json_put_texts(payload, "to", missing);
    json_put_int(payload, "version", request->version);
    request->delivered_at = 0; /* The silence of those who had it says nothing of these. */
    FOR_EACH_NAME(destination, missing)
        send_card(transition, destination);
}

static bool changes_the_card(const Transition *transition)
{
    FOR_EACH(entry, &g_array_index(transition->entries, AuditEntry, 0), transition->entries->len)
        if (entry->event && entry->type != ENTRY_REMINDED && entry->type != ENTRY_REDEEMED)
            return true;
    return false;
}

void delivery_follow(Transition *transition)
{
    const Request *before = transition->before;
    const Request *request = transition->request;
    if (request && transition->event->reply_to &&
        !names_contain(request->notified, transition->event->reply_to)) {
        Request *made = transition_edit(transition);
        made->notified = names_with(made->arena, made->notified,
                                    arena_text(made->arena, transition->event->reply_to));
        if (!before)
            send(transition, transition->event->reply_to, PURPOSE_UPDATE, made->version);
        request = made;
    }
    if (!request || !changes_the_card(transition))
        return;
    bool has_closed = request->status != (before ? before->status : STATUS_PENDING);
    FOR_EACH_NAME(destination, before ? before->notified : NULL) {
        if (!names_contain(request->notified, destination))
            continue;
        const Channel *channel = destination_read(transition->config, destination).channel;
        UpdateMode updates = channel ? channel->type->updates : UPDATE_WHEN_CLOSED;
        if (updates == UPDATE_IN_PLACE || (has_closed && updates == UPDATE_WHEN_CLOSED))
            send(transition, destination, PURPOSE_UPDATE, before->version);
    }
    const Agent *agent = config_agent(transition->config, request->agent);
    if (has_closed && agent && agent->callback)
        send(transition, agent->callback->name, PURPOSE_UPDATE, request->version);
}

static Instant update_due(const Config *config, const Request *request, const Message *message,
                          const Destination *to, Instant now)
{
    if (to->channel && to->channel->type->updates == UPDATE_IN_PLACE)
        return now;
    if (message->status != request->status)
        return NEVER;
    if (!to->person_id)
        return now;
    for (int step = 0; to->person && step < request_ladder(request)->count; step++)
        if (access_decides_at(config, request, step, to->person))
            return ladder_person_opens_at(config, request, step, to->person, now);
    return NEVER;
}

Instant delivery_due(const Config *config, const Request *request, const Message *message,
                     Instant now)
{
    Destination to = destination_read(config, message->destination);
    if (message->purpose == PURPOSE_UPDATE)
        return update_due(config, request, message, &to, now);
    if (message->status != request->status || message->version != request->version ||
        request->erased_at || message->step < request->first_step ||
        message->step >= request_ladder(request)->count)
        return NEVER;
    Instant due = NEVER;
    if (!to.person_id)
        due = ladder_opens_at(config, request, message->step, now);
    else if (to.person && access_decides_at(config, request, message->step, to.person))
        due = ladder_person_opens_at(config, request, message->step, to.person, now);
    /* A step that has handed over is not worth waking for. */
    return due > now && message->step < request->step ? NEVER : due;
}

static AuditEntryType entry_type(DeliveryStatus delivery)
{
    if (delivery == DELIVERY_DONE)
        return ENTRY_DELIVERED;
    return delivery == DELIVERY_DROPPED ? ENTRY_DELIVERY_DROPPED : ENTRY_DELIVERY_FAILED;
}

static void describe(GString *payload, const Message *message, const DeliveryResult *receipt)
{
    json_put_text(payload, "to", message->destination);
    json_put_text(payload, "purpose", purpose_names[message->purpose]);
    json_put_int(payload, "attempt", message->attempts);
    if (message->request) {
        json_put_text(payload, "event", status_events[message->status]);
        json_put_int(payload, "version", message->version);
    }
    if (receipt->delivery == DELIVERY_DONE && receipt->extent != SHOWN_NONE)
        json_put_text(payload, "shown", extent_names[receipt->extent]);
    if (receipt->delivery == DELIVERY_DONE && receipt->masked)
        json_put_texts(payload, "masked", receipt->masked);
    if (receipt->detail)
        json_put_text(payload, "detail", receipt->detail);
    if (entry_type(receipt->delivery) == ENTRY_DELIVERY_FAILED)
        json_put_bool(payload, "final", receipt->delivery == DELIVERY_FAILED);
}

AuditEntry delivery_entry(const Message *message, const DeliveryResult *receipt)
{
    AuditEntry entry = {entry_type(receipt->delivery), .payload = g_string_new(NULL)};
    json_open_object(entry.payload, NULL);
    describe(entry.payload, message, receipt);
    json_close_object(entry.payload);
    return entry;
}

static void note_reached(Transition *transition, const char *destination)
{
    const Request *request = transition->request;
    /* A line in a digest, or a card that was cut, is not enough for silence to mean yes. */
    if (!request->delivered_at && transition->event->receipt.extent == SHOWN_WHOLE &&
        policy_result_may_lapse_into_approval(&request->policy_result, request->submission))
        transition_edit(transition)->delivered_at = transition->now;
    if (names_contain(request->failed_destinations, destination)) {
        Request *next = transition_edit(transition);
        next->failed_destinations =
            names_without(next->arena, next->failed_destinations, destination);
    }
}

/* Whether some message that has not failed is for this person or, if `id` is NULL, for anyone. */
static bool may_be_reached(const Transition *transition, const char *id)
{
    FOR_EACH_NAME(destination, transition->request->step_destinations) {
        const char *addressee = destination_read(transition->config, destination).person_id;
        if (!names_contain(transition->request->failed_destinations, destination) &&
            (!id || !addressee || g_str_equal(addressee, id)))
            return true;
    }
    return false;
}

static void try_other_channels(Transition *transition, const Person *person)
{
    const GPtrArray *channels = transition->config->person_channels;
    for (guint i = 0; i < channels->len; i++) {
        const Channel *channel = channels->pdata[i];
        if (!channel_can_reach(channel, person))
            continue;
        const char *destination =
            destination_of_person(transition_edit(transition)->arena, channel, person->id);
        if (!names_contain(transition->request->step_destinations, destination))
            send_card(transition, destination);
    }
}

static void note_unreached(Transition *transition, const char *destination)
{
    Request *request = transition_edit(transition);
    request->failed_destinations = names_with(request->arena, request->failed_destinations,
                                              arena_text(request->arena, destination));
    Names cut_off = NULL;
    FOR_EACH_NAME(id, ladder_people_at_work(transition->arena, transition->config, request,
                                            request->step, transition->now))
        if (!may_be_reached(transition, id))
            cut_off = names_with(transition->arena, cut_off, id);
    FOR_EACH_NAME(id, cut_off)
        try_other_channels(transition, directory_person(transition->config->directory, id));
    if (!may_be_reached(transition, NULL))
        escalation_move_to(transition, request->step + 1);
}

void delivery_note(Transition *transition)
{
    const Message *message = &transition->event->message;
    const DeliveryResult *receipt = &transition->event->receipt;
    const Request *request = transition->request;
    describe(transition_record(transition, entry_type(receipt->delivery), NULL), message, receipt);
    if (request->status != STATUS_PENDING || transition->now >= request->expires_at ||
        message->purpose != PURPOSE_CARD || message->version != request->version)
        return;

    Duration late = transition->now + receipt->retry_after - message->created_at;
    bool has_failed = receipt->delivery == DELIVERY_FAILED ||
                      (receipt->delivery == DELIVERY_RETRY && late >= DELIVERY_TIMEOUT);
    /* Twilio takes a text first, and says later that it never arrived. */
    if (receipt->delivery == DELIVERY_FAILED && request->delivered_at)
        transition_edit(transition)->delivered_at = 0;
    if (receipt->delivery == DELIVERY_DONE)
        note_reached(transition, message->destination);
    else if (has_failed && message->step == request->step &&
             names_contain(request->step_destinations, message->destination))
        note_unreached(transition, message->destination);
}

void delivery_note_opened(Transition *transition)
{
    GString *payload = transition_record(transition, ENTRY_OPENED, NULL);
    json_put_int(payload, "version", transition->event->version);
    json_put_text(payload, "via", via_names[transition->event->via]);
    json_put_texts(payload, "masked", transition->event->receipt.masked);
}
