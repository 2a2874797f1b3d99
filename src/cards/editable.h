/* The values that a form lets a person edit, and the changes that they typed. */
#pragma once

#include "cards/card.h"

typedef struct {
    const char *path;
    const Json *value; /* A text, a number or a truth. */
} Editable;

/* Those that are allowed, unmasked, and would come back from a form as they went in. An array of
 * Editable on the card's arena, with at most `most` of them, none above `longest` bytes. */
GArray *editable_values(const Card *card, guint most, size_t longest);

/* The new value, which has the type of the old; NULL if it is the same, or with an error if it is
 * not of that type. */
const Json *editable_read(Arena *arena, const Editable *editable, const char *typed,
                          GError **error);
