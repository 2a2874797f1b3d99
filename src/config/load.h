/* Reads a configuration file into the core's types, and refuses one that is wrong or unsafe.
 * Errors read "FILE:LINE: PATH: why", and never quote a secret. */
#pragma once

#include "model/config.h"

typedef enum {
    WITH_SECRETS,
    /* For commands that send nothing: a secret or address whose variable or file is missing is left
     * out. Such a configuration cannot be served. */
    WITHOUT_SECRETS,
} Secrets;

const Config *config_load(const char *file, Secrets secrets, GError **error);

/* The same for text that is already in memory, as if it were in `file`. A NUL must follow it. */
const Config *config_parse(const char *file, const char *text, size_t length, Secrets secrets,
                           GError **error);
