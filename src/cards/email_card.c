#include "cards/text_cards.h"

#include <string.h>

/* Gmail clips a message at about 102 KB. */
enum { MOST_HTML = 70000, MOST_SUBJECT = 30000, MOST_CLAIMS = 5000 };

static const char *render(const Layout *layout, bool must, void *data)
{
    const Card *card = layout->card;
    const Templates *templates = card->audience.templates;
    Letter *letter = data;
    const Slot text[] = {
        {"action", lines_text(&layout->subject)}, {"claims", lines_text(&layout->claims)}, {0}};
    const Slot html[] = {{"action", lines_html(&layout->subject, true)},
                         {"claims", lines_html(&layout->claims, true)},
                         {0}};
    letter->subject = template_phrase(card->arena, templates, "subject", card->words);
    letter->text = template_render(card->arena, templates, "email.txt",
                                   &(Filling){layout->words, escape_plain, text});
    letter->html = template_render(card->arena, templates, "email.html",
                                   &(Filling){layout->words, escape_html, html});
    return must || strlen(letter->html) <= MOST_HTML ? letter->text : NULL;
}

Extent email_card(const Card *card, Letter *letter)
{
    return card_fit(card, &(Medium){render, letter, MOST_SUBJECT, MOST_CLAIMS}).extent;
}
