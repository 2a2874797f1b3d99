/* The service's log: one line an event, on standard error. Any thread may write to it.
 * Pass no key, token or destination URL; control characters are escaped here. */
#pragma once

#include <glib.h>

void log_line(const char *level, const char *format, ...) G_GNUC_PRINTF(2, 3);

#define log_info(...) log_line("info", __VA_ARGS__)
#define log_warning(...) log_line("warning", __VA_ARGS__)
#define log_error(...) log_line("error", __VA_ARGS__)
