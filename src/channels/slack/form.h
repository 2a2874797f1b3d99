/* Slack's modals: for a reason, an answer, an incident or an edit. */
#pragma once

#include "render/card.h"

/* The block_id and action_id of the text box that every form has. An edit's other boxes have their
 * paths. */
#define SLACK_REMARK "remark"

/* A view, as JSON in the card's arena. `purpose` is the button's action_id, and becomes its
 * callback_id. */
const char *slack_form(const Card *card, const char *purpose);

/* What was typed in one box of a submitted view; NULL if nothing was. */
const char *slack_form_text(const Json *view, const char *box);

/* An edit's `changes`. An error's field is the box at fault. */
const Json *slack_form_changes(const Card *card, const Json *view, GError **error);

/* For text that an agent will act on. Fails on entities that its author may not have typed. */
bool slack_form_is_unaltered(const char *text, const char *box, GError **error);
