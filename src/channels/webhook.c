#include "channels/webhook.h"

#include "base/json_write.h"

#include <sodium.h>
#include <string.h>

#define TIMEOUT (15 * SECOND)
enum { GONE = 410, CONTENT_TOO_LARGE = 413 };

char *webhook_signature(Span secret, const char *id, const char *timestamp, const GString *body)
{
    g_autofree char *prefix = g_strconcat(id, ".", timestamp, ".", NULL);
    uint8_t mac[crypto_auth_hmacsha256_BYTES];
    crypto_auth_hmacsha256_state state;
    crypto_auth_hmacsha256_init(&state, (const uint8_t *)secret.start, secret.length);
    crypto_auth_hmacsha256_update(&state, (const uint8_t *)prefix, strlen(prefix));
    crypto_auth_hmacsha256_update(&state, (const uint8_t *)body->str, body->len);
    crypto_auth_hmacsha256_final(&state, mac);
    g_autofree char *encoded = g_base64_encode(mac, sizeof mac);
    return g_strconcat("v1,", encoded, NULL);
}

static GString *render(Attempt *attempt, Instant now)
{
    /* A callback is the agent's own, so it alone carries the token and the checkpoint. */
    const char *agent = attempt->channel->agent;
    Viewpoint from = {attempt->config,
                      engine_keyring(attempt->engine),
                      {agent ? CALLER_AGENT : CALLER_NOBODY, agent},
                      now};
    GString *body = g_string_sized_new(2000);
    json_open_object(body, NULL);
    json_put_text(body, "type", status_events[attempt->message.status]);
    json_put_instant(body, "timestamp", attempt->message.created_at);
    view_put(body, "data", attempt->request, &from, &attempt->masked);
    json_close_object(body);
    return body;
}

static void on_answer(const Answer *answer, void *attempt)
{
    if (answer->status / 100 == 2) {
        attempt_finish(attempt, DELIVERY_DONE, NULL, 0);
        return;
    }
    /* Any other refusal may be a receiver that is being deployed, or has an old secret. */
    bool is_final = answer->status == GONE || answer->status == CONTENT_TOO_LARGE;
    g_autofree char *status = g_strdup_printf("HTTP %ld", answer->status);
    attempt_finish(attempt, is_final ? DELIVERY_FAILED : DELIVERY_RETRY,
                   answer->failure ? answer->failure : status, is_final ? 0 : answer->retry_after);
}

void webhook_send(Transfers *transfers, Attempt *attempt)
{
    g_autoptr(Arena) arena = arena_new();
    Instant now = instant_now();
    GString *body = render(attempt, now);
    const char *id =
        arena_printf(arena, "%s_%" G_GINT64_FORMAT, request_id_text(attempt->message.request).text,
                     attempt->message.cause);
    const char *timestamp = arena_printf(arena, "%" G_GINT64_FORMAT, now / SECOND);
    g_autofree char *signature = webhook_signature(attempt->channel->secret, id, timestamp, body);
    Names headers =
        NAMES("Content-Type: application/json", arena_printf(arena, "webhook-id: %s", id),
              arena_printf(arena, "webhook-timestamp: %s", timestamp),
              arena_printf(arena, "webhook-signature: %s", signature));
    transfers_post(transfers, &(Post){attempt->channel->url, headers, body, TIMEOUT}, on_answer,
                   attempt);
}
