/* A card in Block Kit. Each text here is JSON in the card's arena.
 *
 * Request text goes only where Slack parses nothing, or is made inert first. */
#pragma once

#include "render/card.h"

/* The action_ids of the buttons that are not named for a decision. */
#define SLACK_NOT_NEEDED "not_needed"
#define SLACK_INCIDENT "incident"
#define SLACK_CHOICE "choice_" /* And its number. */

/* These give the members `text` and `blocks` of a message, as an object. */
Rendering slack_card(const Card *card);

/* For when Slack refuses the card: its title, a link and Reject. */
const char *slack_minimal_card(const Card *card);
const char *slack_reminder(const Card *card);

/* Text as it is, and below it `link`, which may be NULL. */
const char *slack_plain(Arena *arena, const char *text, const char *link);

/* A plain_text object, cut to `max` bytes. */
void slack_put_plain(GString *out, const char *key, const char *text, size_t max);

/* A block that shows text exactly as it is. */
void slack_put_literal(GString *out, const char *text);
