/* Reads the fields of a caller's JSON object, and keeps the first thing wrong with them.
 * A field that is null is absent. After a fault, readers return what they would for "absent". */
#pragma once

#include "model/catalogue.h"
#include "util/json.h"
#include "util/text.h"

/* The limits on whatever a caller sends. */
enum {
    MAX_BODY_BYTES = 2 * 1024 * 1024,
    MAX_BODY_DEPTH = 64,
    MAX_ID_LENGTH = 255,
    MAX_COMMENT_LENGTH = 10000,
};

typedef struct {
    const Json *object;
    GError *error;
} Fields;

/* Reads a body within the limits. A NUL must follow it. */
const Json *fields_parse(Arena *arena, const char *body, size_t length, GError **error);

/* Starts on `object`, which must be one, with no members but the `known`. */
Fields fields_open(const Json *object, Names known);

/* Hands over the first fault. Returns whether there was none. */
bool fields_close(Fields *fields, GError **error);

/* Records an error about a field. Its name is the message's first argument. */
void fields_fail(Fields *fields, const char *name, TextId id, Names arguments);
/* For errors outside the catalogue: the message is the name, a space and the formatted text. */
void fields_refuse(Fields *fields, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);

void fields_require(Fields *fields, const char *name);

/* NULL if absent. `name` may be a path. */
const Json *fields_get(Fields *fields, const char *name, JsonType type);

/* Text of at most `max_length` characters with no NUL in it. NULL if absent. */
const char *fields_text(Fields *fields, const char *name, long max_length);

/* A list of texts with no NUL in them. NULL if absent. */
Names fields_texts(Fields *fields, Arena *arena, const char *name);

/* The index of `word` in `keywords`. `absent` if `word` is NULL or, with a fault, none of them. */
int fields_match(Fields *fields, const char *name, const char *word, Names keywords, int absent);
int fields_keyword(Fields *fields, const char *name, Names keywords, int absent);
