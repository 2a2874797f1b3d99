#include "cards/ticket.h"

#include <string.h>

/* A ticket is its expiry in seconds, a hyphen, and random text. Its seal follows a hyphen too. */
enum { RANDOM_LENGTH = 12, SEAL_LENGTH = 22, CODES = 100000000 };

const char *ticket_new(Arena *arena, Instant now)
{
    g_autofree char *random = random_text("");
    return arena_printf(arena, "%" G_GINT64_FORMAT "-%.*s", (now + TICKET_LIFETIME) / SECOND,
                        RANDOM_LENGTH, random);
}

bool ticket_has_expired(const char *ticket, Instant now)
{
    return g_ascii_strtoll(ticket, NULL, 10) <= now / SECOND;
}

const char *ticket_seal(Arena *arena, const Keyring *keyring, const char *ticket, TicketUse use,
                        const char *subject)
{
    IndexKey mac = keyring_mac(
        keyring, NAMES("sign-in", NAMES("printed", "sent", "form")[use], ticket, subject));
    g_autofree char *seal = base64url_encode(&mac, sizeof mac);
    return arena_printf(arena, "%s-%s", ticket, seal);
}

const char *ticket_unseal(Arena *arena, const Keyring *keyring, const char *sealed, TicketUse use,
                          const char *subject)
{
    size_t length = sealed ? strlen(sealed) : 0;
    if (length <= SEAL_LENGTH + 1 || length > 4 * SEAL_LENGTH)
        return NULL;
    const char *ticket = arena_copy(arena, sealed, length - SEAL_LENGTH - 1);
    return secrets_equal(ticket_seal(arena, keyring, ticket, use, subject), sealed) ? ticket : NULL;
}

const char *ticket_link(Arena *arena, const Config *config, const Keyring *keyring,
                        const char *ticket, TicketUse use, const Person *person)
{
    return arena_printf(
        arena, "%s/s/%s", config->public_url,
        ticket_seal(arena, keyring, ticket, use, config_person_identity(arena, config, person)));
}

const char *ticket_code(Arena *arena, const Config *config, const Keyring *keyring,
                        const char *ticket, const Person *person)
{
    return arena_printf(
        arena, "%08d",
        keyring_digits(keyring,
                       NAMES("sign-in code", ticket, config_person_identity(arena, config, person)),
                       CODES));
}
