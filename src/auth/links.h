/* Decision links: each lets one person open one version of one request without signing in. */
#pragma once

#include "model/request.h"
#include "util/jwt.h"

/* For one person, request and version. Whoever holds it can see the request, masked. */
const char *link_for_person(Arena *arena, const Config *config, const Keyring *keyring,
                            const Request *request, const Person *person);

typedef struct {
    const Person *person; /* NULL if it is not a link of anyone who is configured. */
    RequestId request;
    int version;
} LinkHolder;

/* `token` is what follows /d/. */
LinkHolder link_read(const Config *config, const Keyring *keyring, const char *token);
