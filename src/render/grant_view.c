#include "render/grant_view.h"

#include "policy/grant_scope.h"
#include "policy/mask.h"
#include "util/json_write.h"

static const char *status_of(const Request *request, const ViewContext *view_context)
{
    bool is_void =
        view_context->keyring && request->closed_at <= keyring_void_until(view_context->keyring);
    if (request->grant_ended_at || is_void)
        return "ended";
    return request_grant_is_active(request, view_context->now, view_context->clock_set_back)
               ? "active"
               : "expired";
}

void grant_view_put(GString *out, const Request *request, const ViewContext *view_context)
{
    g_auto(Masker) masker = masker_for(view_context->config, request, view_context->viewer);
    bool is_masked = masker_hides(&masker, "action", request->submission->action);
    request_id_put(out, "id", request->id);
    json_put_text(out, "status", status_of(request, view_context));
    json_put_text(out, "scope", grant_scope_names[request->grant_scope]);
    json_put_text(out, "covers",
                  is_masked && request->grant_covers ? MASKED : request->grant_covers);
    json_put_instant(out, "expires_at", request->grant_until);
    json_put_instant(out, "ended_at", request->grant_ended_at);
}

void grant_view_put_offer(GString *out, const Config *config, const Request *request)
{
    if (!request->policy_result.grant_rules || !(request_options(request) & ONLY(DECISION_APPROVE)))
        return;
    g_autoptr(Arena) arena = arena_new();
    GrantOffer offer = grant_offer(arena, config, request);
    if (!offer.longest)
        return;
    g_autofree char *longest = duration_describe(offer.longest);
    json_open_object(out, "grant_offer");
    json_put_text(out, "max", longest);
    json_put_text(out, "prefix", offer.covers[GRANT_PREFIX]);
    json_put_text(out, "folder", offer.covers[GRANT_FOLDER]);
    json_close_object(out);
}

void grant_view_put_listed(GString *out, const Request *request, int64_t uses,
                           const ViewContext *view_context)
{
    const Submission *submission = request->submission;
    g_auto(Masker) masker = masker_for(view_context->config, request, view_context->viewer);
    json_open_object(out, NULL);
    grant_view_put(out, request, view_context);
    json_put_text(out, "by", request->deciders ? request->deciders[0] : NULL);
    json_put_instant(out, "created_at", request->closed_at);
    json_put_int(out, "uses", uses);
    json_put_text(out, "agent_id", request->agent);
    FOR_EACH_NAME(name, NAMES("session_id", "on_behalf_of", "action"))
        masker_put(&masker, out, name, name, json_get(submission->fields, name));
    json_close_object(out);
}
