#include "util/url.h"

#include <glib.h>
#include <string.h>

bool url_is_web(const char *url)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    const char *host = uri ? g_uri_get_host(uri) : NULL;
    return host && *host && !strpbrk(url, " \t\r\n") &&
           (g_str_equal(g_uri_get_scheme(uri), "http") ||
            g_str_equal(g_uri_get_scheme(uri), "https"));
}

bool url_is_loopback(const char *url)
{
    g_autofree char *host = NULL;
    if (!g_uri_split_network(url, G_URI_FLAGS_ENCODED, NULL, &host, NULL, NULL))
        return false;
    return g_ascii_strcasecmp(host, "localhost") == 0 || g_str_equal(host, "::1") ||
           (g_hostname_is_ip_address(host) && g_str_has_prefix(host, "127."));
}

bool url_is_protected(const char *url)
{
    const char *scheme = g_uri_peek_scheme(url);
    return g_strcmp0(scheme, "https") == 0 || g_strcmp0(scheme, "wss") == 0 || url_is_loopback(url);
}

char *url_without_end_slash(Arena *arena, const char *url)
{
    size_t length = strlen(url);
    while (length && url[length - 1] == '/')
        length--;
    return arena_copy(arena, url, length);
}
