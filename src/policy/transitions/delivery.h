/* Decides which messages a transition sends, and whether a queued message is still needed. */
#pragma once

#include "policy/transition.h"

/* Sends a card to the current step, on each of its channels. `people` are the ids of those to tell.
 */
void delivery_send_cards(Transition *transition, Names people);

/* For a review. The first forgets the destinations whose address has changed since the request's
 * generation. The second sends a card to each of the current step's that has had none. */
void delivery_forget_old_addresses(Transition *transition);
void delivery_send_missing_cards(Transition *transition);

/* Brings the cards that are out up to date with what the step did, and tells the agent if it
 * closed. */
void delivery_send_updates(Transition *transition);

/* When to send it: `now`, or when its people are next at work, or NEVER if it is stale. */
Instant delivery_due(const Config *config, const Request *request, const Message *message,
                     Instant now);

/* Sends a card for the current step to one destination. */
void delivery_send_card(Transition *transition, const char *destination);
