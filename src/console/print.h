/* Output for a terminal. Whatever came from a request is shown whole, and stays inert. */
#pragma once

#include "render/lines.h"
#include "util/instant.h"

/* A line on standard output, with control and invisible characters as escapes. */
void print_line(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* A label and its text, in two columns. Nothing if `text` is NULL. */
void print_field(const char *label, const char *text);

/* A line of a table. A width below zero aligns to the right, and one above cuts what is longer; 0
 * leaves the cell as it is. */
void print_row(Names cells, const int *widths);

/* A card's lines, indented under a heading. Nothing if there are none. */
void print_lines(const char *heading, const Lines *lines);

/* JSON on one line. It means the same, but invisible characters are written as \u escapes. */
void print_json(const char *json);

/* A view, for a person: the action first, then where it stands, then the agent's claims. */
void print_view(const Json *view);

/* The texts of a JSON list, as "a, b and c". Caller frees. */
char *print_join(const Json *list, const char *last);

/* How long until the view's time `key`, such as "3h59m". Caller frees. */
char *print_time_left(const Json *view, const char *key);
