/* GET /v1/requests */
#include "api/server.h"

#include "engine/reads.h"
#include "model/fields.h"
#include "util/json_write.h"

enum { DEFAULT_LIMIT = 50, MAX_LIMIT = 500 };

static const char *read_keyword(Fields *fields, const char *name, Names keywords)
{
    int index = fields_keyword(fields, name, keywords, -1);
    return index < 0 ? NULL : keywords[index];
}

static bool read_filter(RouteCall *call, ListFilter *filter, GError **error)
{
    Fields fields = {call->query, NULL};
    const char *type = json_get_text(call->query, "type");
    const char *limit = json_get_text(call->query, "limit");
    guint64 count = DEFAULT_LIMIT;
    if (limit && !g_ascii_string_to_unsigned(limit, 10, 1, MAX_LIMIT, &count, NULL))
        fields_refuse(&fields, "limit", "must be a whole number from 1 to %d.", MAX_LIMIT);
    filter->limit = (int)count;
    filter->status = read_keyword(&fields, "status", status_names);
    filter->kind = read_keyword(&fields, "kind", kind_names);
    filter->folded_type = type ? arena_take(call->arena, text_fold(type)) : NULL;
    filter->agent = json_get_text(call->query, "agent");
    filter->request_id = json_get_text(call->query, "request_id");
    filter->after = page_cursor_read(json_get_text(call->query, "after"));
    if (json_get(call->query, "after") && !filter->after.id)
        fields_refuse(&fields, "after", "must be the `next` of an earlier page.");
    if (filter->request_id && !filter->agent && call->caller.role != CALLER_AGENT)
        fields_refuse(&fields, "request_id", "is unique only for one agent. Give `agent` too.");
    return fields_close(&fields, error);
}

static void on_page(const ReadPage *page, void *data)
{
    RouteCall *call = data;
    if (page->error) {
        http_respond_error(call->http_request, page->error);
        return;
    }
    ViewContext view_context =
        engine_view_context(call->server->engine, call->caller, instant_now());
    g_autofree char *next = page->next.id ? page_cursor_text(page->next) : NULL;
    GString *out = g_string_new(NULL);
    json_open_object(out, NULL);
    json_open_array(out, "requests");
    for (guint i = 0; i < page->events->len; i++)
        view_put(out, NULL, g_array_index(page->events, RequestEvent, i).request, &view_context,
                 NULL);
    json_close_array(out);
    json_put_text(out, "next", next);
    json_close_object(out);
    http_respond_json(call->http_request, 200, out);
}

void api_list(RouteCall *call)
{
    ListFilter filter = {0};
    GError *error = NULL;
    if (read_filter(call, &filter, &error))
        engine_list(call->server->engine, call->caller, &filter, on_page, call);
    else
        call_refuse(call, error);
}
