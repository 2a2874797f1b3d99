/* A request's history, for its page. */
#pragma once

#include "render/card.h"

/* From listing_timeline()'s entries to a list of words: `when`, `actor`, `group`, `comment`,
 * `decision`, `status`, and a flag named "was_" and the entry's type. Nothing in it comes from the
 * action. */
const Json *timeline_vars(Arena *arena, const Json *entries, const CardContext *card_context);
