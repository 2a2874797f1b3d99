/* Decision links: each lets one person open one version of one request without signing in. */
#pragma once

#include "model/request.h"
#include "util/jwt.h"

/* Returns the link for one person and the request's current version. Anyone who has the link can
 * see the request, with masks applied. */
const char *link_for_person(Arena *arena, const Config *config, const Keyring *keyring,
                            const Request *request, const Person *person);

typedef struct {
    const Person *person; /* NULL if the link belongs to nobody in the configuration. */
    RequestId request;
    int version;
} LinkHolder;

/* `token` is what follows /d/. */
LinkHolder link_read(const Config *config, const Keyring *keyring, const char *token);
