/* The inside of a Document, shared by document.c (its structure) and scalar.c (its values). */
#pragma once

#include "settings/setting.h"

#include <yaml.h>

struct Document {
    Arena *kept;    /* The caller's. */
    Arena *scratch; /* Goes with the document. */
    const char *file;
    bool needs_secrets;
    yaml_document_t yaml;
    const char **recorded; /* By node: a scalar as JSON, for the record, once it has been read. */
    const char **secrets;  /* By node: what was read as a secret. */
    Names warnings;
    GError *error;
};

/* NULL if the setting is absent, or the document is already known to be wrong. */
const yaml_node_t *setting_node(Setting setting);

/* Whether a node has nothing after its colon, or `null`. */
bool node_is_empty(const yaml_node_t *node);
