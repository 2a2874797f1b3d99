#include "util/zone.h"

#include <string.h>

#define ZONE_LIST "/usr/share/zoneinfo/tzdata.zi"

GHashTable *zone_names(void)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *list = NULL;
    g_file_get_contents(ZONE_LIST, &list, NULL, NULL);
    for (char *rest = list; rest;) {
        char *line = strsep(&rest, "\n");
        if (*line != 'Z' && *line != 'L')
            continue;
        /* "Z NAME ..." defines a zone, and "L TARGET NAME" gives it another name. */
        g_auto(GStrv) words = g_strsplit(line, " ", 4);
        if (g_strv_length(words) >= 3)
            g_hash_table_add(names, g_strdup(words[*line == 'Z' ? 1 : 2]));
    }
    return names;
}

GTimeZone *zone_named(const char *name)
{
    g_autoptr(GHashTable) names = zone_names();
    GHashTableIter each;
    const char *listed;
    g_hash_table_iter_init(&each, names);
    while (g_hash_table_iter_next(&each, (void **)&listed, NULL))
        if (g_ascii_strcasecmp(listed, name) == 0)
            return g_time_zone_new_identifier(listed);
    return NULL;
}
