/* A parsed template, shared by mustache.c (the language) and template.c (the files). */
#pragma once

#include "util/text.h"

typedef enum { NODE_TEXT, NODE_VARIABLE, NODE_SECTION, NODE_INVERTED, NODE_PARTIAL } NodeKind;

typedef struct Node {
    NodeKind kind;
    const char *text; /* Or the name. */
    int line;
    const struct Node *inside;
    const struct Node *next;
} Node;

/* An empty template is one empty text. `first_line` and `file` are for errors. */
const Node *mustache_parse(Arena *arena, const char *file, int first_line, const char *text,
                           GError **error);
