/* Looks up time zones by IANA name only. GLib alone would also accept "UTC+7", and interpret it as
 * UTC-7. */
#pragma once

#include <glib.h>

/* Returns the set of all IANA zone names. The caller frees it. */
GHashTable *zone_names(void);

/* Ignores letter case. Returns NULL if there is no such zone. The caller frees the result. */
GTimeZone *zone_named(const char *name);
