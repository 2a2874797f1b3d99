/* The values that a form lets a person edit, and the changes that they typed. */
#pragma once

#include "render/card.h"

typedef struct {
    const char *path;
    const Json *value; /* A string, a number or a boolean. */
} Editable;

/* Finds the values that may be edited, are not masked, and would pass through a form unchanged.
 * Returns an array of at most `max` Editable, in the card's arena. Values longer than `max_length`
 * bytes are left out. */
GArray *editable_values(const Card *card, guint max, size_t max_length);

/* Returns the new value, which has the same type as the old value. Returns NULL if the value is
 * unchanged. Also returns NULL, and sets `error`, if the input is not of that type. */
const Json *editable_read(Arena *arena, const Editable *editable, const char *typed,
                          GError **error);
