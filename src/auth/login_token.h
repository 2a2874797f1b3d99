/* One chance to sign in, as a link or as a code. It is worth nothing without the master secret, so
 * it may wait in the outbox. Texts are in `arena`. */
#pragma once

#include "model/config.h"
#include "util/jwt.h"

#define LOGIN_TOKEN_LIFETIME (15 * MINUTE)

/* Where a sealed ticket is kept. */
typedef enum {
    LOGIN_TOKEN_PRINTED, /* In a link from `okayd login`. */
    LOGIN_TOKEN_SENT,    /* In a link that was sent to the person. */
    LOGIN_TOKEN_IN_FORM, /* In the form that waits for the code. It proves nothing of who holds it.
                          */
} LoginTokenUse;

/* `now` is steady time. See store/clock.h. */
const char *login_token_new(Arena *arena, Instant now);
bool login_token_has_expired(const char *login_token, Instant now);

/* Binds a ticket to a person's identity or, in a form, to whatever was typed. */
const char *login_token_seal(Arena *arena, const Keyring *keyring, const char *login_token,
                             LoginTokenUse use, const char *subject);

/* The ticket, if `sealed` is just that; else NULL. */
const char *login_token_unseal(Arena *arena, const Keyring *keyring, const char *sealed,
                               LoginTokenUse use, const char *subject);

const char *login_token_link(Arena *arena, const Config *config, const Keyring *keyring,
                             const char *login_token, LoginTokenUse use, const Person *person);

/* Eight digits. */
const char *login_token_code(Arena *arena, const Config *config, const Keyring *keyring,
                             const char *login_token, const Person *person);
