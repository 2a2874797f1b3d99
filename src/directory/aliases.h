/* The forms in which `on_behalf_of` can name a person. A match only stops someone from deciding, so
 * the rules err towards matching. Two lists name the same person if they share an item. */
#pragma once

#include "util/text.h"

/* Any but `id` may be NULL. */
Names aliases_of_person(Arena *arena, const char *id, const char *name, const char *email,
                        const char *phone, const char *slack);

/* Every name, address, phone number and id that the text may hold. */
Names aliases_in_text(Arena *arena, const char *text);
