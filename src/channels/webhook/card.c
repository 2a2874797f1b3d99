/* Renders a card as a notice for a Slack webhook, Teams, ntfy or PagerDuty. */
#include "channels/webhook/webhook.h"

#include "channels/slack/card.h"
#include "util/json_write.h"

#include <string.h>

/* ntfy turns a message of more than 4,096 bytes into an attachment. */
enum { MAX_TEXT = 3500, MAX_TITLE = 250 };

static const char *render(const Layout *layout, bool force, void *data G_GNUC_UNUSED)
{
    const Card *card = layout->card;
    const RenderedVariable rendered_vars[] = {{"action", lines_text(&layout->subject)}, {0}};
    const char *text = template_render(card->arena, card->card_context.templates, "notice.txt",
                                       &(TemplateInput){layout->vars, escape_plain, rendered_vars});
    return force || strlen(text) <= MAX_TEXT ? text : NULL;
}

typedef struct {
    const Card *card;
    const WebhookSettings *webhook;
    const char *title;
    const char *text;
    Urgency urgency;
} NoticeContent;

/* Uses a TextRun because Teams does not interpret Markdown there, as it does in a TextBlock. */
static void put_text_run(GString *out, const char *text, const char *weight)
{
    json_open_object(out, NULL);
    json_put_text(out, "type", "RichTextBlock");
    json_open_array(out, "inlines");
    json_open_object(out, NULL);
    json_put_text(out, "type", "TextRun");
    json_put_text(out, "text", text);
    json_put_text(out, "weight", weight);
    json_close_object(out);
    json_close_array(out);
    json_close_object(out);
}

static void put_teams(GString *out, const NoticeContent *notice)
{
    const Card *card = notice->card;
    json_put_text(out, "type", "message");
    json_open_array(out, "attachments");
    json_open_object(out, NULL);
    json_put_text(out, "contentType", "application/vnd.microsoft.card.adaptive");
    json_open_object(out, "content");
    json_put_text(out, "type", "AdaptiveCard");
    json_put_text(out, "version", "1.4");
    json_open_array(out, "body");
    put_text_run(out, notice->title, "Bolder");
    put_text_run(out, notice->text, "Default");
    json_close_array(out);
    json_open_array(out, "actions");
    json_open_object(out, NULL);
    json_put_text(out, "type", "Action.OpenUrl");
    json_put_text(out, "title",
                  template_phrase(card->arena, card->card_context.templates, "open", card->vars));
    json_put_text(out, "url", card->card_context.link);
    json_close_object(out);
    json_close_array(out);
    json_close_object(out);
    json_close_object(out);
    json_close_array(out);
}

static void put_ntfy(GString *out, const NoticeContent *notice)
{
    json_put_text(out, "topic", notice->webhook->topic);
    json_put_text(out, "title", notice->title);
    json_put_text(out, "message", notice->text);
    json_put_int(out, "priority", 5 - (int)notice->urgency);
    json_put_text(out, "click", notice->card->card_context.link);
}

static void put_pagerduty(GString *out, const NoticeContent *notice, Purpose purpose)
{
    static const char *const severities[] = {"critical", "error", "warning", "info"};
    json_put_text(out, "routing_key", notice->webhook->token);
    json_put_text(out, "event_action", purpose == PURPOSE_CARD ? "trigger" : "resolve");
    request_id_put(out, "dedup_key", notice->card->request->id);
    if (purpose != PURPOSE_CARD)
        return;
    json_open_object(out, "payload");
    json_put_text(out, "summary", notice->title);
    json_put_text(out, "source", notice->card->request->agent);
    json_put_text(out, "severity", severities[notice->urgency]);
    json_open_object(out, "custom_details");
    json_put_text(out, "request", notice->text);
    json_close_object(out);
    json_close_object(out);
    json_open_array(out, "links");
    json_open_object(out, NULL);
    json_put_text(out, "href", notice->card->card_context.link);
    json_put_text(out, "text", notice->title);
    json_close_object(out);
    json_close_array(out);
}

Rendering notice_card(const Card *card, const WebhookSettings *webhook, Purpose purpose)
{
    if (webhook->format == FORMAT_SLACK) {
        Rendering message = slack_card(card);
        message.text = arena_printf(
            card->arena, "{\"unfurl_links\":false,\"unfurl_media\":false,%s", message.text + 1);
        return message;
    }
    Rendering body = card_fit(card, &(CardFormat){render, NULL, MAX_TEXT, 0});
    g_autofree char *title = text_fit(
        template_phrase(card->arena, card->card_context.templates, "title", card->vars), MAX_TITLE);
    bool is_pending = card->request->status == STATUS_PENDING;
    NoticeContent notice = {card, webhook, title, body.text,
                            is_pending ? request_urgency(card->request, card->card_context.now)
                                       : URGENCY_LOW};

    GString *out = g_string_new(NULL);
    json_open_object(out, NULL);
    if (webhook->format == FORMAT_TEAMS)
        put_teams(out, &notice);
    else if (webhook->format == FORMAT_NTFY)
        put_ntfy(out, &notice);
    else
        put_pagerduty(out, &notice, purpose);
    json_close_object(out);
    return (Rendering){arena_take(card->arena, g_string_free(out, FALSE)), body.shown};
}
