/* A request's values as labelled lines. Every channel shows values in this form.
 *
 * Nothing in a line can be mistaken for another line or for the card's own text. Control and
 * invisible characters are escaped, and ambiguous strings are quoted as in JSON. */
#pragma once

#include "util/json.h"
#include "util/text.h"

typedef struct {
    int depth;
    const char *label;
    const char *value; /* NULL for the heading of nested lines. It may contain line breaks. */
    const char *was;   /* The earlier value, if a person changed it. */
} Line;

typedef struct {
    Arena *arena;
    GArray *all;     /* Line */
    guint max;       /* Lines beyond this number are left out. */
    bool is_partial; /* Whether any lines were left out. */
    /* The number of nested lines. An array or object that would take it past 2,000 is shown as one
     * JSON value. */
    size_t nested;
} Lines;

Lines lines_new(Arena *arena, guint max);

/* Adds a value. `earlier` is the value before any edit. Pass `value` itself if there was no
 * edit. */
void lines_add(Lines *lines, int depth, const char *label, const Json *value, const Json *earlier);

/* Adds an object's members: the `leading` ones first, then the rest. */
void lines_add_members(Lines *lines, int depth, const Json *object, const Json *earlier,
                       Names leading);

/* Returns a copy of about `budget` bytes, made by truncating long values and dropping lines from
 * the end. */
Lines lines_shorten(const Lines *lines, size_t budget);

/* The results are in the lines' arena. Set `inline_styles` for email, which has no stylesheet. */
const char *lines_text(const Lines *lines);
const char *lines_html(const Lines *lines, bool inline_styles);
