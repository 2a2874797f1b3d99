/* One try at sending. The engine makes it and owns retries; a channel sends and finishes it. */
#pragma once

#include "model/message.h"
#include "render/view.h"
#include "store/outbox.h"
#include "util/jwt.h"

/* The engine renews it while the send lasts. Once it runs out, another node takes the send over. */
#define ATTEMPT_LEASE (15 * SECOND)

typedef struct {
    Message message;
    const Request *request; /* NULL for a note. */
} OutboxItem;

typedef struct SendAttempt SendAttempt;

struct SendAttempt {
    Arena *arena; /* Holds all of it. The sender may use it too. */
    const Config *config;
    const Keyring *keyring;
    const char *send_queue;
    Instant leased_at; /* These two belong to the writer. */
    GList in_flight;
    Destination to;
    const OutboxItem *items; /* More than one is a digest, most urgent first. */
    int count;
    Instant now; /* As of when it is rendered. */
    Duration clock_set_back;
    size_t size;      /* The memory of its requests. */
    SentCard earlier; /* The latest card that this destination has had for the request. */
    int code;         /* The reply code: 0 for none, or -1 on a test card. */

    /* For the sender to fill in. Texts must be in the arena. */
    DeliveryResult delivery_result;
    const char *address;
    const char *reference;

    void (*finished)(SendAttempt *attempt, void *data); /* Takes the attempt. */
    void *data;
};

typedef void Sender(SendAttempt *attempt, void *data);

/* Keeps `config` and the items' requests alive, and copies the rest. */
SendAttempt *attempt_new(const Config *config, const Keyring *keyring, const OutboxItem *items,
                         int count);
void attempt_free(SendAttempt *attempt);

/* For an agent's own callback or queue, that agent's; else that of a viewer who is in no group. */
ViewContext attempt_view_context(const SendAttempt *attempt);

/* `detail` says why it failed, and goes on record: no secret, no URL. */
void attempt_finish(SendAttempt *attempt, DeliveryStatus delivery, const char *detail);
