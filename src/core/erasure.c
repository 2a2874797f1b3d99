#include "core/erasure.h"

#include "base/json_write.h"

bool erasure_is_possible(const Request *request, GError **error)
{
    return request->status != STATUS_PENDING ||
           fail(error, PROBLEM_NOT_OFFERED, "%s%s is pending. Cancel it or decide it first.",
                request->is_handoff ? "The hand-off " : "", request_id_text(request->id).text);
}

void erasure_apply(Step *step)
{
    const Request *old = step->request;
    if (!erasure_is_possible(old, &step->refusal))
        return;
    step->repeated = old->erased_at;
    bool may_yet_run =
        status_permits(old->status) && step_steady_now(step) < request_token_expiry(old);
    if (step->repeated || (may_yet_run && step->event->is_for_retention))
        return;
    g_autoptr(SubmissionRef) blank =
        submission_erased(old->agent, old->submission->kind, old->submission->folded_type);
    Request *request = step_edit(step);
    request_set_submission(request, blank);
    request->erased_at = step->now;
    request->edits = request->comments = NULL;
    request->comment = request->answer = request->escalation = request->execution_id = NULL;
    request->report_key = (IndexKey){0};
    json_put_text(step_record(step, ENTRY_ERASED, NULL), "cause",
                  step->event->is_for_retention ? "retention" : "command");
}

bool erasure_bars(Step *step)
{
    static const Set harmless =
        ONLY(EVENT_TICK) | ONLY(EVENT_DELIVERY) | ONLY(EVENT_OPEN) | ONLY(EVENT_ERASE);
    const Request *request = step->request;
    if (!request || !request->erased_at || harmless & ONLY(step->event->kind))
        return false;
    step_refuse(step, PROBLEM_ERASED, "This request was erased at %s.",
                instant_text(request->erased_at).text);
    return true;
}
