/* JSON Web Tokens signed with Ed25519, and the key set that verifies them. */
#pragma once

#include "util/digest.h"
#include "util/instant.h"

typedef struct {
    uint8_t bytes[32];
} Seed;

typedef struct {
    uint8_t bytes[32];
} PublicKey;

/* Keys that verify tokens, of which the one added last signs; and a key for codes and links. Once
 * filled, any thread may use it, also while its keys are swapped. */
typedef struct Keyring Keyring;

Keyring *keyring_new(void);
void keyring_free(Keyring *keyring);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Keyring, keyring_free)

/* Adds the key pair that `seed` stands for. Its `kid` is its RFC 7638 thumbprint. */
PublicKey keyring_add(Keyring *keyring, const Seed *seed);

/* The key that was added last signs only from then on, so that verifiers can learn of it first. */
void keyring_delay_signing(Keyring *keyring, Instant until);

/* Decisions up to this time are to get no token; 0 at first. */
void keyring_set_void_until(Keyring *keyring, Instant until);
Instant keyring_void_until(const Keyring *keyring);

/* A key that only verifies. Such a keyring cannot sign. */
void keyring_add_public(Keyring *keyring, const PublicKey *key);

/* Exchanges their signing keys. Only `shared` may be in use meanwhile. */
void keyring_swap_keys(Keyring *shared, Keyring *other);

/* Until this is called, the key for keyring_mac() is random. */
void keyring_set_mac_key(Keyring *keyring, const Seed *seed);

/* A keyed hash. The first part says what it is for. */
IndexKey keyring_mac(const Keyring *keyring, Names parts);

/* The same, as a number below `limit`. */
int keyring_digits(const Keyring *keyring, Names parts, int limit);

/* The public keys as a JWK set. */
void keyring_write_jwks(const Keyring *keyring, GString *out);

/* The same claims always give the same token, so none needs to be stored. Caller frees. */
char *jwt_sign(const Keyring *keyring, const char *claims);

/* The claims of a token that one of these keys signed, else NULL. Checks no claim. */
const Json *jwt_verify(const Keyring *keyring, Arena *arena, const char *token);
