/* The values that a form lets a person edit, and the changes that they typed. */
#pragma once

#include "render/card.h"

typedef struct {
    const char *path;
    const Json *value; /* A text, a number or a truth. */
} Editable;

/* Those that are allowed, unmasked, and would come back from a form as they went in. An array of
 * Editable on the card's arena, with at most `max` of them, none above `max_length` bytes. */
GArray *editable_values(const Card *card, guint max, size_t max_length);

/* The new value, which has the type of the old; NULL if it is the same, or with an error if it is
 * not of that type. */
const Json *editable_read(Arena *arena, const Editable *editable, const char *typed,
                          GError **error);
