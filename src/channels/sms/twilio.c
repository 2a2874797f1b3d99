#include "channels/sms/twilio.h"

#include "util/form.h"
#include "util/problem.h"

#include <stdlib.h>
#include <string.h>

#define API_VERSION "/2010-04-01"
#define MAX_VALIDITY (10 * HOUR)
enum { TOO_MANY_REQUESTS = 429 };

void twilio_call(Channels *channels, const Channel *twilio, const char *path, const char *form,
                 ResponseHandler *done, void *data)
{
    g_autofree char *url =
        g_str_has_prefix(path, API_VERSION "/")
            ? g_strconcat(twilio->url, path, NULL)
            : g_strconcat(twilio->url, API_VERSION "/Accounts/", twilio->username, path, NULL);
    HttpClientRequest fetch = {url, .body = form, .username = twilio->username,
                               .password = twilio->password, .keeps_body = true};
    http_client_start(channels->http_client, &fetch, done, data);
}

const char *twilio_describe(Arena *arena, const HttpResponse *answer)
{
    int64_t code = json_get_int(json_read_own(arena, answer->body), "code");
    return code ? arena_printf(arena, "Twilio's error %" G_GINT64_FORMAT, code)
                : http_describe_failure(arena, answer);
}

const char *twilio_failure(Arena *arena, const char *status, const char *code)
{
    if (!names_contain(NAMES("undelivered", "failed", "canceled"), status))
        return NULL;
    return arena_printf(arena, "Twilio reports it %s, with error %d", status,
                        code ? (int)g_ascii_strtoll(code, NULL, 10) : 0);
}

const char *sms_compose(const Templates *templates, SendAttempt *attempt)
{
    const char *text = attempt->items->message.text;
    if (attempt->items->message.purpose == PURPOSE_SIGN_IN) {
        const char *link;
        text = channel_sign_in_text(templates, attempt, &link);
        text = arena_printf(attempt->arena, "%s\n%s", text, link);
    }
    if (attempt->count > 1)
        text = template_phrase(attempt->arena, templates, "digest.sms.txt",
                               channel_digest_vars(templates, attempt));
    if (text)
        return arena_take(attempt->arena, sms_fit(text));
    const char *code = attempt->code < 0 ? SMS_TEST_CODE
                       : attempt->code   ? arena_printf(attempt->arena, "%d", attempt->code)
                                         : NULL;
    Rendering rendering = sms_card(channel_card(templates, attempt, VIA_SMS), code);
    attempt->receipt.extent = rendering.extent;
    return rendering.text;
}

static void on_sent(const HttpResponse *answer, void *data)
{
    SendAttempt *attempt = data;
    attempt->reference = json_get_text(json_read_own(attempt->arena, answer->body), "sid");
    if (answer->status / 100 == 2) {
        attempt_finish(attempt, DELIVERY_DONE, NULL);
        return;
    }
    bool is_final = answer->status / 100 == 4 && answer->status != TOO_MANY_REQUESTS;
    attempt->receipt.retry_after = answer->retry_after;
    attempt_finish(attempt, is_final ? DELIVERY_FAILED : DELIVERY_RETRY,
                   twilio_describe(attempt->arena, answer));
}

void sms_send(Channels *channels, SendAttempt *attempt)
{
    Arena *arena = attempt->arena;
    const Channel *twilio = attempt->to.channel;
    const Request *request = attempt->items->request;
    /* Twilio would otherwise go on trying after the request has expired. */
    Duration validity = attempt->count == 1 && request && request->status == STATUS_PENDING
                            ? request->expires_at - attempt->now
                            : MAX_VALIDITY;
    const char *form = form_write(
        arena,
        NAMES("To", attempt->to.person->phone, "From", twilio->from, "Body",
              sms_compose(channels->templates, attempt), "ValidityPeriod",
              arena_printf(arena, "%d", (int)(CLAMP(validity, SECOND, MAX_VALIDITY) / SECOND)),
              /* Twilio refuses the whole text if the callback's host has an underscore. */
              twilio->polls || strchr(attempt->config->public_origin, '_') ? NULL
                                                                           : "StatusCallback",
              arena_printf(arena, "%s" TWILIO_STATUS_PATH, attempt->config->public_url)));
    twilio_call(channels, twilio, "/Messages.json", form, on_sent, attempt);
}

static int compare_fields(const void *a, const void *b)
{
    Names left = a;
    Names right = b;
    int order = strcmp(left[0], right[0]);
    return order ? order : strcmp(left[1], right[1]);
}

static bool signs(const char *token, const char *url, const char *fields, const char *signature)
{
    enum { SHA1_IN_BASE64 = 28 };
    g_autoptr(GHmac) hmac =
        g_hmac_new(strlen(signature) == SHA1_IN_BASE64 ? G_CHECKSUM_SHA1 : G_CHECKSUM_SHA256,
                   (const uint8_t *)token, strlen(token));
    uint8_t mac[sizeof(Digest)];
    gsize length = sizeof mac;
    g_hmac_update(hmac, (const uint8_t *)url, -1);
    g_hmac_update(hmac, (const uint8_t *)fields, -1);
    g_hmac_get_digest(hmac, mac, &length);
    g_autofree char *expected = g_base64_encode(mac, length);
    return secrets_equal(expected, signature);
}

bool twilio_signature_is_valid(const char *token, const char *url, Names fields,
                               const char *signature)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    if (!signature || !fields || !uri)
        return false;
    size_t count = (size_t)names_count(fields) / 2;
    g_autofree const char **sorted = g_memdup2(fields, (2 * count + 1) * sizeof *fields);
    qsort(sorted, count, 2 * sizeof *sorted, compare_fields);
    g_autoptr(GString) joined = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        if (!i || compare_fields(&sorted[2 * i - 2], &sorted[2 * i]) != 0)
            g_string_append(g_string_append(joined, sorted[2 * i]), sorted[2 * i + 1]);

    /* Twilio signs the URL with its port or without. */
    int usual = g_str_equal(g_uri_get_scheme(uri), "https") ? 443 : 80;
    g_autofree char *other = g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(uri), NULL,
                                        g_uri_get_host(uri), g_uri_get_port(uri) < 0 ? usual : -1,
                                        g_uri_get_path(uri), g_uri_get_query(uri), NULL);
    return signs(token, url, joined->str, signature) || signs(token, other, joined->str, signature);
}

typedef struct {
    Acknowledge *acknowledge;
    void *data;
} Waiting;

#define NO_ANSWER \
    "<Response></Response>" /* Any answer goes through the outbox, and so is on record. */

static void on_taken(const CommandOutcome *outcome, void *data)
{
    g_autofree Waiting *waiting = data;
    waiting->acknowledge(outcome->error, NO_ANSWER, waiting->data);
}

void twilio_receive(Channels *channels, const Callback *callback, Acknowledge *acknowledge,
                    void *data)
{
    const Config *config = engine_config(channels->engine);
    const Channel *twilio = config_channel_of_type(config, CHANNEL_SMS);
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    Names fields = form_read(arena, callback->body->str);
    /* The URL is the configuration's, since a proxy changes what the request says of itself. */
    const char *url = arena_printf(arena, "%s%s", config->public_url, callback->path);
    if (!twilio ||
        !twilio_signature_is_valid(twilio->signing_secret, url, fields, callback->signature)) {
        fail(&error, PROBLEM_FORBIDDEN,
             "This is not signed with the configured auth_token, for public_url.");
        acknowledge(error, NULL, data);
        return;
    }
    SmsEvent news = {.sid = form_value(fields, "MessageSid")};
    if (g_str_equal(callback->path, TWILIO_STATUS_PATH)) {
        news.failure = twilio_failure(arena, form_value(fields, "MessageStatus"),
                                      form_value(fields, "ErrorCode"));
    } else if (g_strcmp0(form_value(fields, "To"), twilio->from) == 0) {
        news.from = form_value(fields, "From");
        news.body = form_value(fields, "Body");
    }
    if (news.sid && (news.failure || (news.from && news.body)))
        sms_take(channels, &news, on_taken,
                 g_memdup2(&(Waiting){acknowledge, data}, sizeof(Waiting)));
    else
        acknowledge(NULL, NO_ANSWER, data);
}
