#include "channels/email/email.h"

#include <string.h>

/* Gmail clips a message at about 102 KB. */
enum { MAX_HTML = 70000, MAX_SUBJECT = 30000, MAX_CLAIMS = 5000 };

static const char *render(const Layout *layout, bool must, void *data)
{
    const Card *card = layout->card;
    const Templates *templates = card->card_context.templates;
    EmailContent *letter = data;
    const RenderedVariable text[] = {
        {"action", lines_text(&layout->subject)}, {"claims", lines_text(&layout->claims)}, {0}};
    const RenderedVariable html[] = {{"action", lines_html(&layout->subject, true)},
                                     {"claims", lines_html(&layout->claims, true)},
                                     {0}};
    letter->subject = template_phrase(card->arena, templates, "subject", card->vars);
    letter->text = template_render(card->arena, templates, "email.txt",
                                   &(TemplateInput){layout->vars, escape_plain, text});
    letter->html = template_render(card->arena, templates, "email.html",
                                   &(TemplateInput){layout->vars, escape_html, html});
    return must || strlen(letter->html) <= MAX_HTML ? letter->text : NULL;
}

ShownPart email_card(const Card *card, EmailContent *letter)
{
    return card_fit(card, &(CardFormat){render, letter, MAX_SUBJECT, MAX_CLAIMS}).shown;
}
