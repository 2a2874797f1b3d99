/* A request's values as labelled lines: the one way that any channel shows them.
 *
 * Nothing in a line can pass for another line or for the card's own words. Control and invisible
 * characters are escapes, and text that could be taken for something else is in JSON's quotes. */
#pragma once

#include "util/json.h"
#include "util/text.h"

typedef struct {
    int depth;
    const char *label;
    const char *value; /* NULL above nested lines. It may have real line breaks. */
    const char *was;   /* If a person changed it, what it was. */
} Line;

typedef struct {
    Arena *arena;
    GArray *all;     /* Line */
    guint max;       /* Past this many, the rest is left out. */
    bool is_partial; /* Some were. */
    size_t nested;   /* Past 2,000 nested lines, a list or an object is one value, in JSON. */
} Lines;

Lines lines_new(Arena *arena, guint max);

/* Adds a value. `earlier` is what stood there before any edit; it is `value` if there was none. */
void lines_add(Lines *lines, int depth, const char *label, const Json *value, const Json *earlier);

/* Adds an object's members: the `leading` ones first, then the rest. */
void lines_add_members(Lines *lines, int depth, const Json *object, const Json *earlier,
                       Names leading);

/* The lines, with long values cut and the last left out until they are about `budget` bytes. */
Lines lines_shorten(const Lines *lines, size_t budget);

/* In the lines' arena. `style` is true for mail, which has no stylesheet. */
const char *lines_text(const Lines *lines);
const char *lines_html(const Lines *lines, bool style);
