/* Text as people type it, and text made safe to show. All of it is UTF-8. */
#pragma once

#include "util/arena.h"

#include <stdbool.h>

/* A list that ends in NULL. NULL itself is an empty list. */
typedef const char *const *Names;
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define FOR_EACH_NAME(name, names)                                                        \
    for (const char *const *name##_at = (names), *name; name##_at && (name = *name##_at); \
         name##_at++)

int names_count(Names names);
bool names_contain(Names names, const char *name);

/* New lists in the arena. Only names_copy() copies the texts too. */
Names names_with(Arena *arena, Names names, const char *name); /* Never lists a name twice. */
Names names_without(Arena *arena, Names names, const char *name);
Names names_copy(Arena *arena, Names names);

/* A table's keys, which are texts, in order. */
Names names_of_table(Arena *arena, GHashTable *table);

/* "a, b and c", with `last` as the final joining word. Caller frees. */
char *names_join(Names names, const char *last);

/* The index of `text` in the lower-case `keywords`, or -1. Ignores letter case and outer spaces,
 * and reads a hyphen or a space as an underscore. */
int keyword_find(Names keywords, const char *text);

/* For an error about `text`: "Did you mean x?" if one of `valid` is close, else the choices.
 * Caller frees. */
char *names_suggest(Names valid, const char *text);

/* Without outer white space. Caller frees. */
char *text_trim(const char *text);

/* Trimmed, and with letter case and Unicode's compatibility forms folded: equal for two texts that
 * a person would take for the same. Caller frees. */
char *text_fold(const char *text);

/* Removes the separators that people put in a phone number, and writes a leading 00 as +. The
 * caller frees the result. */
char *text_normalize_phone(const char *typed);

/* At most `limit` characters, with "…" if it was cut. Caller frees. */
char *text_shorten(const char *text, long limit);

/* At most `max` bytes, which is 8 or more, with "..." if it was cut. Caller frees. */
char *text_fit(const char *text, size_t max);

/* Whether a character shows on a screen as what it is. */
bool text_is_visible(gunichar code);

/* Appends `length` bytes, with control, invisible and direction-changing characters as escapes
 * such as \n and \u{202E}, so that a terminal or a log shows all of it and obeys none of it. */
void text_append_visible(GString *out, const char *text, size_t length);
char *text_visible(const char *text);

/* A number in decimal, returned by value so that it needs no allocation. */
typedef struct {
    char text[sizeof "-9223372036854775808"];
} IntText;
IntText int_text(gint64 number);
