/* Email: a letter as a MIME message, and what the server's reply means. */
#include "channels/internal.h"

#include <string.h>

#define BOUNDARY "=_okayd" /* Base64 cannot hold it. */
enum { BYTES_AN_ENCODED_WORD = 39, MAX_PLAIN_HEADER_LENGTH = 66, BYTES_A_LINE = 57 };

EmailContent email_compose(const Templates *templates, SendAttempt *attempt)
{
    Arena *arena = attempt->arena;
    EmailContent letter;
    if (attempt->items->message.purpose == PURPOSE_SIGN_IN) {
        const char *link;
        const char *text = channel_sign_in_text(templates, attempt, &link);
        return (EmailContent){template_phrase(arena, templates, "sign_in_subject", NULL),
                              arena_printf(arena, "%s\n\n%s", text, link), NULL};
    }
    if (attempt->count == 1) {
        attempt->receipt.extent = email_card(channel_card(templates, attempt, VIA_LINK), &letter);
        return letter;
    }
    const Json *words = channel_digest_vars(templates, attempt);
    return (EmailContent){template_phrase(arena, templates, "digest_subject", words),
                          template_phrase(arena, templates, "digest.txt", words),
                          template_render(arena, templates, "digest.html",
                                          &(TemplateInput){words, .escape = escape_html})};
}

/* RFC 2047. Text that looks like an encoded word is encoded too, or a reader would decode it. */
static void append_header_text(GString *out, const char *text)
{
    if (strlen(text) <= MAX_PLAIN_HEADER_LENGTH &&
        !text[strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS " _-")]) {
        g_string_append(out, text);
        return;
    }
    for (const char *separator = ""; *text; separator = "\r\n ") {
        const char *end = text;
        while (*end && g_utf8_next_char(end) - text <= BYTES_AN_ENCODED_WORD)
            end = g_utf8_next_char(end);
        g_autofree char *encoded = g_base64_encode((const uint8_t *)text, (size_t)(end - text));
        g_string_append_printf(out, "%s=?UTF-8?B?%s?=", separator, encoded);
        text = end;
    }
}

static void append_part(GString *out, const char *type, const char *text)
{
    g_autoptr(GString) lines = g_string_new(text);
    g_string_replace(g_string_append_c(lines, '\n'), "\n", "\r\n", 0);
    g_string_append_printf(
        out,
        "--" BOUNDARY
        "\r\nContent-Type: text/%s; charset=utf-8\r\nContent-Transfer-Encoding: base64\r\n\r\n",
        type);
    for (size_t at = 0; at < lines->len; at += BYTES_A_LINE) {
        g_autofree char *encoded =
            g_base64_encode((const uint8_t *)lines->str + at, MIN(lines->len - at, BYTES_A_LINE));
        g_string_append_printf(out, "%s\r\n", encoded);
    }
}

/* The same on every try, so that a mailbox can tell a repeat. */
static const char *message_id(const SendAttempt *attempt)
{
    const Message *message = &attempt->items->message;
    const char *place = arena_printf(attempt->arena, "%" G_GINT64_FORMAT " %d %d", message->cause,
                                     message->purpose, attempt->count);
    IndexKey unique =
        keyring_mac(attempt->keyring, NAMES("message id", message->destination,
                                            request_id_text(message->request).text, place));
    g_autofree char *text = base64url_encode(&unique, sizeof unique);
    return arena_printf(attempt->arena, "<%s%s>", text, strchr(attempt->to.channel->from, '@'));
}

static void free_message(void *message)
{
    g_string_free(message, TRUE);
}

static const GString *build(SendAttempt *attempt, const EmailContent *letter)
{
    const Channel *channel = attempt->to.channel;
    const char *thread = attempt->earlier.extent > SHOWN_DIGEST ? attempt->earlier.reference : NULL;
    const char *id = message_id(attempt);
    attempt->reference = thread ? thread : id;
    g_autoptr(GDateTime) now = g_date_time_new_from_unix_utc(attempt->now / SECOND);
    g_autofree char *date = g_date_time_format(now, "%a, %d %b %Y %H:%M:%S +0000");

    GString *out = arena_adopt(attempt->arena, g_string_new("From: "), free_message);
    append_header_text(out, channel->from_name);
    g_string_append_printf(out, " <%s>\r\nTo: %s\r\nDate: %s\r\nMessage-ID: %s\r\nSubject: ",
                           channel->from, attempt->to.person->email, date, id);
    append_header_text(out,
                       arena_printf(attempt->arena, "%s%s", thread ? "Re: " : "", letter->subject));
    if (thread)
        g_string_append_printf(out, "\r\nIn-Reply-To: %s\r\nReferences: %s", thread, thread);
    g_string_append(out, "\r\nAuto-Submitted: auto-generated\r\nX-Auto-Response-Suppress: "
                         "All\r\nMIME-Version: 1.0\r\n"
                         "Content-Type: multipart/alternative; boundary=\"" BOUNDARY "\"\r\n\r\n");
    append_part(out, "plain", letter->text);
    if (letter->html)
        append_part(out, "html", letter->html);
    return g_string_append(out, "--" BOUNDARY "--\r\n");
}

static void on_answer(const HttpResponse *answer, void *data)
{
    SendAttempt *attempt = data;
    if (!answer->failure) {
        attempt_finish(attempt, DELIVERY_DONE, NULL);
        return;
    }
    const char *detail =
        answer->status >= 400
            ? arena_printf(attempt->arena, "the mail server answered %ld", answer->status)
            : answer->failure;
    attempt_finish(attempt, answer->status / 100 == 5 ? DELIVERY_FAILED : DELIVERY_RETRY, detail);
}

Mail email_server(const Channel *channel)
{
    return (Mail){channel->url, channel->username, channel->password, channel->ca_file,
                  .from = channel->from};
}

void email_send(Channels *channels, SendAttempt *attempt)
{
    EmailContent letter = email_compose(channels->templates, attempt);
    Mail mail = email_server(attempt->to.channel);
    mail.to = attempt->to.person->email;
    mail.message = build(attempt, &letter);
    smtp_send(channels->smtp, &mail, on_answer, attempt);
}
