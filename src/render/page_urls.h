/* The URLs of pages that need a sign-in, which are therefore safe to post in a shared place. */
#pragma once

#include "model/config.h"

const char *link_to_inbox(Arena *arena, const Config *config);
const char *link_to_request(Arena *arena, const Config *config, RequestId id);
