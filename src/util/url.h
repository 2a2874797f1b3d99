/* Questions about URLs. */
#pragma once

#include "util/arena.h"

#include <stdbool.h>

/* Whether it is an http or https URL with a host. */
bool url_is_web(const char *url);

/* Whether its host is this machine, so that nothing sent to it crosses a network. */
bool url_is_loopback(const char *url);

/* Whether it is https or wss, or else loopback. */
bool url_is_protected(const char *url);

char *url_without_end_slash(Arena *arena, const char *url);
