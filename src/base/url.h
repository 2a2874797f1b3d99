/* Questions about URLs. */
#pragma once

#include <stdbool.h>

/* Whether it is an http or https URL with a host. */
bool url_is_web(const char *url);

/* Whether its host is this machine, so that nothing sent to it crosses a network. */
bool url_is_loopback(const char *url);
