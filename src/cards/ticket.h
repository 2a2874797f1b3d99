/* One chance to sign in, as a link or as a code. It is worth nothing without the master secret, so
 * it may wait in the outbox. Texts are in `arena`. */
#pragma once

#include "base/jwt.h"
#include "core/config.h"

#define TICKET_LIFETIME (15 * MINUTE)

/* Where a sealed ticket is kept. */
typedef enum {
    TICKET_PRINTED, /* In a link from `okayd login`. */
    TICKET_SENT,    /* In a link that was sent to the person. */
    TICKET_IN_FORM, /* In the form that waits for the code. It proves nothing of who holds it. */
} TicketUse;

/* `now` is steady time. See store/clock.h. */
const char *ticket_new(Arena *arena, Instant now);
bool ticket_has_expired(const char *ticket, Instant now);

/* Binds a ticket to a person's identity or, in a form, to whatever was typed. */
const char *ticket_seal(Arena *arena, const Keyring *keyring, const char *ticket, TicketUse use,
                        const char *subject);

/* The ticket, if `sealed` is just that; else NULL. */
const char *ticket_unseal(Arena *arena, const Keyring *keyring, const char *sealed, TicketUse use,
                          const char *subject);

const char *ticket_link(Arena *arena, const Config *config, const Keyring *keyring,
                        const char *ticket, TicketUse use, const Person *person);

/* Eight digits. */
const char *ticket_code(Arena *arena, const Config *config, const Keyring *keyring,
                        const char *ticket, const Person *person);
