#include "core/approval.h"

#include "base/json_write.h"
#include "core/delivery.h"
#include "core/edit.h"
#include "core/erasure.h"
#include "core/intake.h"
#include "core/permit.h"
#include "core/progress.h"
#include "core/session.h"
#include "core/vote.h"

Facts *approval_facts_wanted(const Config *config, const Request *request, const Event *event,
                             Instant now)
{
    Facts *facts = facts_new();
    if (!request) {
        intake_ask(facts, config, event, now);
        return facts;
    }
    if (request->status == STATUS_PENDING)
        facts->session_key = request->session_key;

    if (event->kind == EVENT_DECIDE && event->decision == DECISION_MODIFY && !event->is_probe)
        edit_ask(facts, config, request, event, now);
    else if ((event->kind == EVENT_REDEEM && !request->erased_at) ||
             (event->kind == EVENT_TICK && request->delivered && now >= request->expires_at))
        permit_ask(facts, config, request);
    return facts;
}

static void apply(Step *step)
{
    switch (step->event->kind) {
    case EVENT_SUBMIT:
        intake_submit(step);
        break;
    case EVENT_HAND_OFF:
        intake_hand_off(step);
        break;
    case EVENT_TICK:
        progress_catch_up(step);
        break;
    case EVENT_DELIVERY:
        delivery_note(step);
        break;
    case EVENT_DECIDE:
        vote_decide(step);
        break;
    case EVENT_CANCEL:
        vote_cancel(step);
        break;
    case EVENT_REDEEM:
        permit_redeem(step);
        break;
    case EVENT_EXECUTION:
        permit_report_execution(step);
        break;
    case EVENT_OPEN:
        delivery_note_opened(step);
        break;
    case EVENT_ERASE:
        erasure_apply(step);
        break;
    case EVENT_INCIDENT:
        permit_report_incident(step);
        break;
    }
}

Step *approval_step(const Config *config, const Facts *facts, const Request *request,
                    const Event *event, Instant now)
{
    Step *step = step_new(config, facts, request, event, now);
    if (!erasure_bars(step))
        apply(step);
    session_follow(step);
    delivery_follow(step);
    for (guint i = 0; i < step->entries->len; i++)
        json_close_object(g_array_index(step->entries, Entry, i).payload);
    return step;
}
