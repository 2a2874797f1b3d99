/* Wording: the files of templates/, compiled in, which an operator's folder may override.
 *
 * They are in a subset of Mustache: {{name}}, {{#name}}...{{/name}}, {{^name}}...{{/name}},
 * {{> other}} and {{! comment}}. Every value is escaped for its target; there is no way to ask for
 * a raw one. Once loaded they never change, so any thread may render. */
#pragma once

#include "util/json.h"

typedef struct {
    Arena *arena;
    GHashTable *by_name; /* A file's name, or a phrase's. */
} Templates;

/* `folder` may be NULL. Refuses a file or a variable that it does not know, and a card's template
 * that leaves {{action}} out. Errors read "FILE:LINE: why". */
const Templates *templates_load(const char *folder, GError **error);
void templates_unref(const Templates *templates);
typedef const Templates TemplatesRef;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TemplatesRef, templates_unref)

/* Appends text whose control and invisible characters are already escapes. */
typedef void Escape(GString *out, const char *text);
Escape escape_plain;
Escape escape_html;

/* A variable that code has rendered for the target. It is false if it is NULL or empty. */
typedef struct {
    const char *name;
    const char *rendered;
} RenderedVariable;

typedef struct {
    const Json *vars; /* An object. Missing, null, false, "" and [] are false. */
    Escape *escape;
    const RenderedVariable *rendered_vars; /* Up to one without a name. May be NULL. */
} TemplateInput;

/* The text, without outer white space, in `arena`. */
const char *template_render(Arena *arena, const Templates *templates, const char *name,
                            const TemplateInput *input);

/* The same, as plain text. `vars` may be NULL. */
const char *template_phrase(Arena *arena, const Templates *templates, const char *name,
                            const Json *vars);
