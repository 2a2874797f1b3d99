#include "core/delivery.h"

#include "base/json_write.h"
#include "core/ladder.h"
#include "core/people.h"
#include "core/policy.h"
#include "core/progress.h"

static void send(Step *step, const char *destination, Purpose purpose, int version)
{
    const Request *request = step->request;
    const Channel *channel = destination_read(step->config, destination).channel;
    /* One that has gone is sent to all the same, so that its failure is on record. */
    if (channel && !(channel->events & ONLY(request->status)))
        return;
    Message message = {
        .request = request->id,
        .destination = destination,
        .cause = step->entries->len - 1,
        .purpose = purpose,
        .status = request->status,
        .version = version,
        .step = request->step,
        .urgency = request_urgency(request, step->now),
        .created_at = step->now,
    };
    g_array_append_val(step->messages, message);
}

static void send_card(Step *step, const char *destination)
{
    Request *request = step_edit(step);
    request->told = names_with(request->arena, request->told, destination);
    request->trying = names_with(request->arena, request->trying, destination);
    send(step, destination, PURPOSE_CARD, request->version);
}

/* Where the current step's cards go for these people. */
static Names destinations_for(Step *step, Names people)
{
    Arena *arena = step_edit(step)->arena;
    const LadderStep *at = request_step(step->request);
    const Group *group = config_group(step->config, at->group);
    const char **destinations =
        ARENA_NEW(step->arena, const char *, names_count(at->via) * (names_count(people) + 1) + 1);
    const char **next = destinations;
    FOR_EACH_NAME(name, at->via) {
        const Channel *channel = config_channel(step->config, name);
        if (!channel || channel->type == CHANNEL_WEBHOOK)
            *next++ = name;
        else if (channel->type == CHANNEL_SLACK && group && group->slack_channel)
            *next++ = destination_of_group(arena, channel, group);
        else
            FOR_EACH_NAME(id, people)
                *next++ = destination_of_person(arena, channel, id);
    }
    return destinations;
}

void delivery_send_cards(Step *step, Names people)
{
    FOR_EACH_NAME(destination, destinations_for(step, people))
        send_card(step, destination);
}

void delivery_forget_old_addresses(Step *step)
{
    Request *request = step_edit(step);
    FOR_EACH_NAME(destination, request->told) {
        if (destination_generation(step->config, destination) <= request->generation)
            continue;
        request->told = names_without(request->arena, request->told, destination);
        request->trying = names_without(request->arena, request->trying, destination);
        request->unreached = names_without(request->arena, request->unreached, destination);
        request->delivered_at = 0;
    }
}

void delivery_send_missing_cards(Step *step)
{
    Request *request = step_edit(step);
    if (request->queued_until || !request->messaged_at)
        return;
    /* A card for someone who is not at work waits for their opening. */
    Names people = ladder_people(step->arena, step->config, request, request->step, step->now);
    Names missing = NULL;
    FOR_EACH_NAME(destination, destinations_for(step, people))
        if (!names_contain(request->trying, destination))
            missing = names_with(step->arena, missing, destination);
    if (!missing)
        return;

    GString *payload = step_record(step, ENTRY_NOTIFIED, NULL);
    json_put_int(payload, "step", request->step + 1);
    json_put_text(payload, "group", request_step(request)->group);
    json_put_texts(payload, "to", missing);
    json_put_int(payload, "version", request->version);
    request->delivered_at = 0; /* The silence of those who had it says nothing of these. */
    FOR_EACH_NAME(destination, missing)
        send_card(step, destination);
}

static bool changes_the_card(const Step *step)
{
    FOR_EACH(entry, &g_array_index(step->entries, Entry, 0), step->entries->len)
        if (entry->event && entry->type != ENTRY_REMINDED && entry->type != ENTRY_REDEEMED)
            return true;
    return false;
}

void delivery_follow(Step *step)
{
    const Request *before = step->before;
    const Request *request = step->request;
    if (request && step->event->reply_to && !names_contain(request->told, step->event->reply_to)) {
        Request *made = step_edit(step);
        made->told =
            names_with(made->arena, made->told, arena_text(made->arena, step->event->reply_to));
        if (!before)
            send(step, step->event->reply_to, PURPOSE_UPDATE, made->version);
        request = made;
    }
    if (!request || !changes_the_card(step))
        return;
    bool has_closed = request->status != (before ? before->status : STATUS_PENDING);
    FOR_EACH_NAME(destination, before ? before->told : NULL) {
        if (!names_contain(request->told, destination))
            continue;
        const Channel *channel = destination_read(step->config, destination).channel;
        /* A Slack card is changed in place, which disturbs nobody. A text for each outcome would.
         */
        bool is_slack = channel && channel->type == CHANNEL_SLACK;
        if (is_slack || (has_closed && !(channel && channel->type == CHANNEL_SMS)))
            send(step, destination, PURPOSE_UPDATE, before->version);
    }
    const Agent *agent = config_agent(step->config, request->agent);
    if (has_closed && agent && agent->callback)
        send(step, agent->callback->name, PURPOSE_UPDATE, request->version);
}

static Instant update_due(const Config *config, const Request *request, const Message *message,
                          const Destination *to, Instant now)
{
    if (to->channel && to->channel->type == CHANNEL_SLACK)
        return now;
    if (message->status != request->status)
        return NEVER;
    if (!to->person_id)
        return now;
    for (int step = 0; to->person && step < request_ladder(request)->count; step++)
        if (people_decides_at(config, request, step, to->person))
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
    else if (to.person && people_decides_at(config, request, message->step, to.person))
        due = ladder_person_opens_at(config, request, message->step, to.person, now);
    /* A step that has handed over is not worth waking for. */
    return due > now && message->step < request->step ? NEVER : due;
}

static EntryType entry_type(Delivery delivery)
{
    if (delivery == DELIVERY_DONE)
        return ENTRY_DELIVERED;
    return delivery == DELIVERY_DROPPED ? ENTRY_DELIVERY_DROPPED : ENTRY_DELIVERY_FAILED;
}

static void describe(GString *payload, const Message *message, const Receipt *receipt)
{
    json_put_text(payload, "to", message->destination);
    json_put_text(payload, "purpose", purpose_names[message->purpose]);
    json_put_int(payload, "attempt", message->attempts);
    if (message->request) {
        json_put_text(payload, "event", status_events[message->status]);
        json_put_int(payload, "version", message->version);
    }
    if (receipt->delivery == DELIVERY_DONE && receipt->extent != EXTENT_NONE)
        json_put_text(payload, "shown", extent_names[receipt->extent]);
    if (receipt->delivery == DELIVERY_DONE && receipt->masked)
        json_put_texts(payload, "masked", receipt->masked);
    if (receipt->detail)
        json_put_text(payload, "detail", receipt->detail);
    if (entry_type(receipt->delivery) == ENTRY_DELIVERY_FAILED)
        json_put_bool(payload, "final", receipt->delivery == DELIVERY_FAILED);
}

Entry delivery_entry(const Message *message, const Receipt *receipt)
{
    Entry entry = {entry_type(receipt->delivery), .payload = g_string_new(NULL)};
    json_open_object(entry.payload, NULL);
    describe(entry.payload, message, receipt);
    json_close_object(entry.payload);
    return entry;
}

static void note_reached(Step *step, const char *destination)
{
    const Request *request = step->request;
    /* A line in a digest, or a card that was cut, is not enough for silence to mean yes. */
    if (!request->delivered_at && step->event->receipt.extent == EXTENT_WHOLE &&
        terms_may_lapse_into_approval(&request->terms, request->submission))
        step_edit(step)->delivered_at = step->now;
    if (names_contain(request->unreached, destination)) {
        Request *next = step_edit(step);
        next->unreached = names_without(next->arena, next->unreached, destination);
    }
}

/* Whether some message that has not failed is for this person or, if `id` is NULL, for anyone. */
static bool may_be_reached(const Step *step, const char *id)
{
    FOR_EACH_NAME(destination, step->request->trying) {
        const char *addressee = destination_read(step->config, destination).person_id;
        if (!names_contain(step->request->unreached, destination) &&
            (!id || !addressee || g_str_equal(addressee, id)))
            return true;
    }
    return false;
}

static void try_other_channels(Step *step, const Person *person)
{
    for (ChannelType type = CHANNEL_SLACK; type < CHANNEL_WEBHOOK; type++) {
        const Channel *channel = config_channel_of_type(step->config, type);
        if (!channel || !person_has_address(person, type))
            continue;
        const char *destination =
            destination_of_person(step_edit(step)->arena, channel, person->id);
        if (!names_contain(step->request->trying, destination))
            send_card(step, destination);
    }
}

static void note_unreached(Step *step, const char *destination)
{
    Request *request = step_edit(step);
    request->unreached =
        names_with(request->arena, request->unreached, arena_text(request->arena, destination));
    Names cut_off = NULL;
    FOR_EACH_NAME(
        id, ladder_people_at_work(step->arena, step->config, request, request->step, step->now))
        if (!may_be_reached(step, id))
            cut_off = names_with(step->arena, cut_off, id);
    FOR_EACH_NAME(id, cut_off)
        try_other_channels(step, config_person(step->config, id));
    if (!may_be_reached(step, NULL))
        progress_move_to(step, request->step + 1);
}

void delivery_note(Step *step)
{
    const Message *message = &step->event->message;
    const Receipt *receipt = &step->event->receipt;
    const Request *request = step->request;
    describe(step_record(step, entry_type(receipt->delivery), NULL), message, receipt);
    if (request->status != STATUS_PENDING || step->now >= request->expires_at ||
        message->purpose != PURPOSE_CARD || message->version != request->version)
        return;

    Duration late = step->now + receipt->retry_after - message->created_at;
    bool has_failed = receipt->delivery == DELIVERY_FAILED ||
                      (receipt->delivery == DELIVERY_RETRY && late >= DELIVERY_PATIENCE);
    /* Twilio takes a text first, and says later that it never arrived. */
    if (receipt->delivery == DELIVERY_FAILED && request->delivered_at)
        step_edit(step)->delivered_at = 0;
    if (receipt->delivery == DELIVERY_DONE)
        note_reached(step, message->destination);
    else if (has_failed && message->step == request->step &&
             names_contain(request->trying, message->destination))
        note_unreached(step, message->destination);
}

void delivery_note_opened(Step *step)
{
    GString *payload = step_record(step, ENTRY_OPENED, NULL);
    json_put_int(payload, "version", step->event->version);
    json_put_text(payload, "via", way_names[step->event->way]);
    json_put_texts(payload, "masked", step->event->receipt.masked);
}
