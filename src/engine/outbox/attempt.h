/* One attempt to send a message. The engine creates the attempt and handles retries. A channel
 * sends it and calls attempt_finish(). */
#pragma once

#include "model/message.h"
#include "render/view.h"
#include "store/outbox.h"
#include "util/jwt.h"

/* The engine renews the lease during the send. If the lease expires, another node takes over. */
#define ATTEMPT_LEASE (15 * SECOND)

typedef struct {
    Message message;
    const Request *request; /* NULL for a note. */
} OutboxItem;

typedef struct SendAttempt SendAttempt;

struct SendAttempt {
    Arena *arena; /* Holds the whole attempt. The sender may allocate from it too. */
    const Config *config;
    const Keyring *keyring;
    const char *send_queue;
    Instant leased_at; /* This field and the next belong to the writer thread. */
    GList in_flight;
    Destination to;
    const OutboxItem *items; /* Several items form a digest, most urgent first. */
    int count;
    Instant now; /* The time at which the message is rendered. */
    Duration clock_set_back;
    size_t size;      /* The memory used by the items' requests. */
    SentCard earlier; /* The latest card that was sent to this destination for the request. */
    int code;         /* The reply code: 0 for none, or -1 on a test card. */

    /* The sender fills in these three. Strings must be allocated in the arena. */
    DeliveryResult delivery_result;
    const char *address;
    const char *reference;

    void (*finished)(SendAttempt *attempt, void *data); /* Takes ownership of `attempt`. */
    void *data;
};

typedef void Sender(SendAttempt *attempt, void *data);

/* Keeps `config` and the items' requests alive, and copies the rest. */
SendAttempt *attempt_new(const Config *config, const Keyring *keyring, const OutboxItem *items,
                         int count);
void attempt_free(SendAttempt *attempt);

/* For an agent's own callback or queue, the viewer is that agent. Otherwise the viewer is someone
 * who is in no group. */
ViewContext attempt_view_context(const SendAttempt *attempt);

/* `detail` says why the send failed. It goes into the audit log, so it must contain no secret and
 * no URL. */
void attempt_finish(SendAttempt *attempt, DeliveryStatus delivery, const char *detail);
