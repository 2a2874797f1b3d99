/* A request's history, for its page. */
#pragma once

#include "cards/card.h"

/* From listing_story()'s entries to a list of words: `when`, `actor`, `group`, `comment`,
 * `decision`, `status`, and a flag named "was_" and the entry's type. Nothing in it comes from the
 * action. */
const Json *story_words(Arena *arena, const Json *entries, const Audience *audience);
