/* A YAML file as settings that know their place, read strictly.
 *
 * The document keeps the first thing wrong with it, as "FILE:LINE: PATH: why". After that every
 * reader returns what it would for an absent setting, so callers need not check as they go. */
#pragma once

#include "util/digest.h"
#include "util/instant.h"
#include "util/json.h"
#include "util/text.h"

typedef struct Document Document;

typedef struct {
    Document *document;
    int node; /* 0 if the setting is absent. */
    int line;
    const char *name; /* Its key, if it has one. */
    const char *path;
} Setting;

typedef struct {
    const Setting *items;
    int count;
} Settings;

/* `file` names the text in errors, and relative paths start beside it. What the readers return
 * lives in `arena`. Without `needs_secrets`, a missing variable or file need not be an error. */
Document *document_parse(Arena *arena, const char *file, const char *text, size_t length,
                         bool needs_secrets);
void document_free(Document *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Document, document_free)

Setting document_root(Document *document);
bool document_is_valid(const Document *document, GError **error);
Names document_warnings(const Document *document);

/* A sound document as JSON, with variables filled in, and without the top-level keys `left_out` or
 * whatever was read as a secret. Sets `fingerprint` to a digest that covers those secrets too. */
const char *document_record(Document *document, Names left_out, Digest *fingerprint);

/* Notes what is wrong. Never quote a secret. */
void setting_error(Setting setting, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Records a warning about a setting that is valid but is probably not what was meant. */
void setting_warn(Setting setting, const char *why);
/* The arena that holds what the readers return. */
Arena *setting_arena(Setting setting);

/* "FILE:LINE: PATH" */
const char *setting_place(Setting setting);

bool setting_given(Setting setting);
bool setting_is_map(Setting setting);
bool setting_is_list(Setting setting);

/* A map whose keys are the operator's own names, which must differ by more than letter case. */
Settings setting_entries(Setting map);

/* Checks that a map has no keys but the `known`, in any letter case. */
void setting_allow_keys(Setting map, Names known);
Setting setting_get(Setting map, const char *key);
Setting setting_require(Setting map, const char *key);

/* A list. Anything else counts as a list of one. */
Settings setting_items(Setting list);

/* Scalars, with ${VARIABLE} filled in. An empty one is an error. */
const char *setting_text(Setting setting);
int setting_keyword(Setting setting, Names keywords, int absent);
int setting_count(Setting setting, int absent);                /* From 1 up. */
Duration setting_duration(Setting setting, Duration absent);   /* From 0 up. */
Duration setting_period(Setting setting, Duration absent);     /* Above 0. */
const Json *setting_number(Setting setting);                   /* Exact. "10%" is 0.1. */
double setting_fraction(Setting setting, double absent);       /* Above 0, and at most 1. */
const char *setting_path(Setting setting, const char *absent); /* Absolute. */

/* A number, true or false unless it is quoted; else text. */
const Json *setting_value(Setting setting);

/* Text that only `serve` needs: NULL, with no error, if missing where no secret is needed. */
const char *setting_runtime_text(Setting setting);

/* The same, but kept out of the record, and it may be "file:PATH". */
const char *setting_secret(Setting setting);

/* The value in `table` whose key the setting names, in any letter case. `what` is for the error. */
void *setting_lookup(Setting setting, GHashTable *table, const char *what);
void *setting_lookup_name(Setting setting, const char *name, GHashTable *table, const char *what);
