#include "core/approval.h"

#include "base/json_write.h"
#include "core/delivery.h"
#include "core/edit.h"
#include "core/erasure.h"
#include "core/intake.h"
#include "core/mask.h"
#include "core/permit.h"
#include "core/progress.h"
#include "core/review.h"
#include "core/session.h"
#include "core/vote.h"
#include "core/wording.h"

Facts *approval_facts_wanted(const Config *config, const Request *request, const Event *event,
                             Instant now)
{
    Facts *facts = facts_new();
    if (!request) {
        intake_ask(facts, config, event, now);
        return facts;
    }
    if (request->status == STATUS_PENDING || request->is_handoff)
        facts->session_key = request->session_key;

    if (event->kind == EVENT_DECIDE && event->decision == DECISION_MODIFY && !event->is_probe)
        edit_ask(facts, config, request, event, now);
    else if ((event->kind == EVENT_REDEEM && !request->erased_at) ||
             (event->kind == EVENT_REVIEW && !request->is_handoff) ||
             (event->kind == EVENT_TICK && request->delivered_at && now >= request->expires_at))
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
    case EVENT_REVIEW:
        review_apply(step);
        break;
    case EVENT_INCIDENT:
        permit_report_incident(step);
        break;
    }
}

/* To an agent, another's request does not exist. Presenting its token is the exception: that goes
 * on record. */
static bool is_hidden_from_caller(const Step *step)
{
    const Event *event = step->event;
    if (!step->request || event->caller.role != CALLER_AGENT || event->kind == EVENT_REDEEM)
        return false;
    return event->kind == EVENT_EXECUTION ? !permit_caller_may_execute(step)
                                          : !g_str_equal(event->caller.name, step->request->agent);
}

static void close_entry(const Step *step, Entry *entry)
{
    json_close_object(entry->payload);
    if (entry->type != ENTRY_EDITED && entry->type != ENTRY_EXECUTED)
        return;
    g_autoptr(Arena) arena = arena_new();
    g_auto(Masker) masker = masker_for_storage(&step->request->terms.handling);
    masker_put_payload(&masker, NULL, NULL, json_read_own(arena, entry->payload->str), false);
    entry->is_secret = masker.hidden_count;
}

Step *approval_step(const Config *config, const Facts *facts, const Request *request,
                    const Event *event, Instant now)
{
    Step *step = step_new(config, facts, request, event, now);
    if (is_hidden_from_caller(step))
        fail(&step->refusal, PROBLEM_NOT_FOUND, WORDING_NO_SUCH_REQUEST);
    else if (!erasure_bars(step))
        apply(step);
    session_follow(step);
    delivery_follow(step);
    for (guint i = 0; i < step->entries->len; i++)
        close_entry(step, &g_array_index(step->entries, Entry, i));
    return step;
}
