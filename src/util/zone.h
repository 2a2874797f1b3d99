/* Time zones, by their names in the IANA list only: GLib would also take "UTC+7", and mean UTC-7.
 */
#pragma once

#include <glib.h>

/* A set of every name. Caller frees. */
GHashTable *zone_names(void);

/* Takes any letter case. NULL if there is none. Caller frees. */
GTimeZone *zone_named(const char *name);
