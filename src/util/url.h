/* Functions that classify and normalize URLs. */
#pragma once

#include "util/arena.h"

#include <stdbool.h>

/* Whether `url` is an http or https URL with a host. */
bool url_is_web(const char *url);

/* Whether the URL's host is this machine, so that nothing sent to it crosses a network. */
bool url_is_loopback(const char *url);

/* Whether `url` uses https or wss, or has a loopback host. */
bool url_is_protected(const char *url);

char *url_without_end_slash(Arena *arena, const char *url);
