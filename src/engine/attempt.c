#include "engine/attempt.h"

Attempt *attempt_new(const Config *config, const Keyring *keyring, const Item *items, int count)
{
    Arena *arena = arena_new();
    arena_keep(arena, config->arena);
    Item *own = arena_copy(arena, items, sizeof(Item) * (size_t)count);
    const char *destination = arena_text(arena, items->message.destination);
    size_t size = 0;
    for (int i = 0; i < count; i++) {
        size += own[i].request ? submission_size(own[i].request->submission) : 0;
        own[i].message.destination = destination;
        own[i].message.text = arena_text(arena, own[i].message.text);
        if (own[i].request)
            arena_keep(arena, own[i].request->arena);
    }
    Attempt attempt = {
        arena,        config,         keyring,     .to = destination_read(config, destination),
        .items = own, .count = count, .size = size};
    return arena_copy(arena, &attempt, sizeof attempt);
}

void attempt_free(Attempt *attempt)
{
    arena_unref(attempt->arena);
}

Viewpoint attempt_viewpoint(const Attempt *attempt)
{
    const char *agent = attempt->to.channel->agent;
    return (Viewpoint){attempt->config,
                       attempt->keyring,
                       {agent ? CALLER_AGENT : CALLER_NOBODY, agent},
                       attempt->now,
                       attempt->clock_set_back};
}

void attempt_finish(Attempt *attempt, Delivery delivery, const char *detail)
{
    attempt->receipt.delivery = delivery;
    attempt->receipt.detail = arena_text(attempt->arena, detail);
    attempt->finished(attempt, attempt->data);
}
