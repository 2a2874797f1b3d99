#include "base/log.h"

#include "base/instant.h"
#include "base/text.h"

#include <stdio.h>

void log_line(const char *level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *visible = text_visible(message);
    fprintf(stderr, "%s %s %s\n", instant_text(instant_now()).text, level, visible);
}
