#include "render/page_urls.h"

const char *link_to_inbox(Arena *arena, const Config *config)
{
    return arena_printf(arena, "%s/", config->public_url);
}

const char *link_to_request(Arena *arena, const Config *config, RequestId id)
{
    return arena_printf(arena, "%s/requests/%s", config->public_url, request_id_text(id).text);
}
