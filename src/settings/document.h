/* The definition of Document, shared by document.c (maps and lists) and scalar.c (values). */
#pragma once

#include "settings/setting.h"

#include <yaml.h>

struct Document {
    Arena *kept;    /* The caller's arena. */
    Arena *scratch; /* Freed with the document. */
    const char *file;
    bool needs_secrets;
    yaml_document_t yaml;
    /* Indexed by node: each scalar that has been read, as JSON for document_record(). */
    const char **recorded;
    const char **secrets; /* Indexed by node: each value that was read as a secret. */
    Names warnings;
    GError *error;
};

/* NULL if the setting is absent, or if the document already has an error. */
const yaml_node_t *setting_node(Setting setting);

/* Whether a node has nothing after its colon, or `null`. */
bool node_is_empty(const yaml_node_t *node);
