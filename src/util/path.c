#include "util/path.h"

#include <string.h>

/* The length of the start that ".." cannot remove: "/", "./" or "SCHEME://HOST/". */
static size_t root_length(const char *path)
{
    size_t scheme = strspn(path, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+-");
    if (!scheme || strncmp(path + scheme, "://", 3) != 0)
        return *path == '/' ? 1 : g_str_has_prefix(path, "./") ? 2 : 0;
    size_t host_end = scheme + 3 + strcspn(path + scheme + 3, "/");
    return host_end + (path[host_end] == '/');
}

const char *path_normalize(Arena *arena, const char *path)
{
    size_t root = root_length(path);
    if (!strstr(path, "/.") && !strstr(path + (root ? root - 1 : 0), "//"))
        return path;
    bool is_relative = !root || *path == '.';
    GString *out = g_string_new_len(path, (gssize)root); /* Each segment is added with its slash. */
    int removable = 0;
    for (const char *at = path + root; *at;) {
        size_t length = strcspn(at, "/");
        bool is_parent = length == 2 && at[0] == '.' && at[1] == '.';
        if (is_parent && removable) {
            removable--;
            const char *slash = memrchr(out->str, '/', out->len - 1);
            g_string_truncate(out, slash ? (size_t)(slash - out->str) + 1 : 0);
        } else if (is_parent ? is_relative : length && !(length == 1 && *at == '.')) {
            if (is_parent && g_str_equal(out->str, "./"))
                g_string_truncate(out, 0);
            g_string_append_c(g_string_append_len(out, at, (gssize)length), '/');
            removable += !is_parent;
        }
        at += length + (at[length] == '/');
    }
    if (out->len > 1 && !g_str_has_suffix(path, "/"))
        g_string_truncate(out, out->len - 1);
    if (!out->len)
        g_string_append_c(out, '.');
    const char *normal = arena_take(arena, g_string_free(out, FALSE));
    return g_str_equal(normal, path) ? path : normal;
}

const char *path_join(Arena *arena, const char *folder, const char *path)
{
    return *path == '/' ? path : arena_printf(arena, "%s/%s", folder, path);
}

bool path_is_under(const char *path, const char *folder)
{
    size_t length = strlen(folder) - g_str_has_suffix(folder, "/");
    return strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/');
}
