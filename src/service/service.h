/* The running service: wiring, start, reload, and a clean stop on SIGTERM or SIGINT. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Serves until it is told to stop. Fails only if it cannot start. */
bool service_run(const char *config_file, bool may_revert, GError **error);
