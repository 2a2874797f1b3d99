#include "policy/transitions/erasure.h"

#include "util/json_write.h"

bool erasure_is_possible(const Request *request, GError **error)
{
    return request->status != STATUS_PENDING ||
           fail(error, PROBLEM_NOT_OFFERED, "%s%s is pending. Cancel it or decide it first.",
                request->is_handoff ? "The hand-off " : "", request_id_text(request->id).text);
}

void erasure_apply(Transition *transition)
{
    const Request *old = transition->request;
    if (!erasure_is_possible(old, &transition->refusal))
        return;
    transition->repeated = old->erased_at;
    bool may_yet_run = status_permits(old->status) &&
                       transition_steady_now(transition) < request_token_expiry(old);
    if (transition->repeated || (may_yet_run && transition->event->is_for_retention))
        return;
    g_autoptr(SubmissionRef) blank =
        submission_erased(old->agent, old->submission->kind, old->submission->folded_type);
    Request *request = transition_edit(transition);
    request_set_submission(request, blank);
    request->erased_at = transition->now;
    request->edits = request->comments = NULL;
    request->comment = request->answer = request->escalation = request->execution_id = NULL;
    request->report_key = (IndexKey){0};
    json_put_text(transition_record(transition, ENTRY_ERASED, NULL), "cause",
                  transition->event->is_for_retention ? "retention" : "command");
}

bool erasure_bars(Transition *transition)
{
    static const EnumSet harmless =
        ONLY(EVENT_TICK) | ONLY(EVENT_DELIVERY) | ONLY(EVENT_OPEN) | ONLY(EVENT_ERASE);
    const Request *request = transition->request;
    if (!request || !request->erased_at || harmless & ONLY(transition->event->kind))
        return false;
    transition_refuse(transition, PROBLEM_ERASED, "This request was erased at %s.",
                      instant_text(request->erased_at).text);
    return true;
}
