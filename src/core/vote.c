#include "core/vote.h"

#include "base/json_write.h"
#include "core/edit.h"
#include "core/ending.h"
#include "core/people.h"
#include "core/policy.h"
#include "core/progress.h"
#include "core/session.h"

static bool refuse_unentitled(Step *step)
{
    Caller caller = step->event->caller;
    if (caller.role == CALLER_AGENT)
        return step_refuse(step, PROBLEM_FORBIDDEN,
                           "An agent's key asks and cannot decide. Use a person's key.");
    if (!people_may_see(step->config, step->request, caller))
        return step_refuse(step, PROBLEM_NOT_ENTITLED, "%s is not on this request's ladder.",
                           caller.name);
    return step_refuse(
        step, PROBLEM_NOT_ENTITLED,
        "%s may see this request but not decide it. Auditors, a step that was passed "
        "over, the person it is on behalf of and the agent's owner cannot.",
        caller.name);
}

static bool is_yes(Decision decision)
{
    return decision == DECISION_APPROVE || decision == DECISION_ACCEPT ||
           decision == DECISION_RESUME;
}

static bool may_decide(Step *step, const Person *person)
{
    const Event *event = step->event;
    const Request *request = step->request;
    if (!people_is_entitled(step->config, request, person))
        return refuse_unentitled(step);
    if (event->decision == DECISION_RESUME && session_may_resume_late(request, person, step->now))
        return true;
    if (request->status != STATUS_PENDING)
        return step_refuse_closed(step);
    if (!is_yes(event->decision) && !request->objected &&
        terms_may_lapse_into_approval(&request->terms, request->submission))
        step_edit(step)->objected = true;
    if (event->version != request->version) {
        const Json *edits = request->edits;
        const char *editor = edits ? json_get_text(&edits->items[edits->length - 1], "by") : NULL;
        return step_refuse(step, PROBLEM_STALE_VERSION,
                           "This request is at version %d, not %d%s%s. Read it again.",
                           request->version, event->version, editor ? ": it was edited by " : "",
                           editor ? config_person_name(step->config, editor) : "");
    }
    Set ways = request->terms.handling.decide_via;
    if (!(ways & ONLY(event->way))) {
        g_autofree char *allowed = names_join(set_names(step->arena, ways, way_names), "or");
        return step_refuse(step, PROBLEM_NOT_ENTITLED,
                           "This request can be decided only via %s, not via %s.", allowed,
                           way_names[event->way]);
    }
    Set options = request_options(request);
    if (!(options & ONLY(event->decision))) {
        g_autofree char *offered =
            names_join(set_names(step->arena, options, decision_names), "or");
        return fail_at(&step->refusal, PROBLEM_NOT_OFFERED, "decision",
                       "decision cannot be %s for this request. It offers %s.",
                       decision_names[event->decision], offered);
    }
    if (DECISIONS_THAT_SAY_YES & ONLY(event->decision) &&
        !event_is_proven_enough(event, &request->terms))
        return step_refuse(step, PROBLEM_NOT_ENTITLED,
                           "This is high risk. Sign in, and decide it on its own page.");
    bool picks_by_number = event->choice && json_get(request->submission->fields, "choices");
    if (event->saw_part && (DECISIONS_THAT_SAY_YES & ONLY(event->decision) || picks_by_number))
        return step_refuse(
            step, PROBLEM_NOT_ENTITLED,
            "You were not shown the whole action. Open the link to read it and decide.");
    if (is_yes(event->decision) && names_contain(request->deciders, person->id))
        return step_refuse(step, PROBLEM_ALREADY_VOTED,
                           "%s has already said yes. It needs another person.", person->name);
    return true;
}

/* A comment reaches the agent even if a later edit or reload voids the vote that it came with. */
static void keep_comment(Step *step)
{
    const Event *event = step->event;
    if (!event->comment)
        return;
    Request *request = step_edit(step);
    g_autoptr(GString) out = g_string_new(NULL);
    json_open_array(out, NULL);
    FOR_EACH(earlier, request->comments ? request->comments->items : NULL,
             request->comments->length)
        json_put(out, NULL, earlier);
    json_open_object(out, NULL);
    json_put_text(out, "by", event->caller.name);
    json_put_text(out, "name", config_person_name(step->config, event->caller.name));
    json_put_text(out, "decision", decision_names[event->decision]);
    json_put_int(out, "version", event->version);
    json_put_text(out, "comment", event->comment);
    json_close_object(out);
    json_close_array(out);
    request->comments = json_reread(request->arena, out);
}

static GString *record_vote(Step *step, const char *announced)
{
    const Event *event = step->event;
    Request *request = step_edit(step);
    Instant asked_at = request->asked_at ? request->asked_at : request->terms.judged_at;
    keep_comment(step);
    request->reviews++;
    request->too_quick |= is_yes(event->decision) && step->now - asked_at < QUICKEST_READING;
    request->not_needed |= event->not_needed;

    GString *payload = step_record(step, ENTRY_VOTE, announced);
    json_put_text(payload, "decision", decision_names[event->decision]);
    json_put_int(payload, "version", event->version);
    json_put_text(payload, "action_hash", step->request->submission->action_hash);
    json_put_text(payload, "via", way_names[event->way]);
    if (event->comment)
        json_put_text(payload, "comment", event->comment);
    if (event->not_needed)
        json_put_bool(payload, "not_needed", true);
    return payload;
}

static void sign(Step *step, const Person *person, Names others)
{
    Request *request = step_edit(step);
    request->deciders = names_with(request->arena, others, person->id);
    request->ways = (others ? request->ways : 0) | ONLY(step->event->way);
    request->last_way = step->event->way;
    request->generation = config_generation(step->config);
    const char *comment = step->event->comment;
    if (others && request->comment && comment)
        request->comment = arena_printf(request->arena, "%s\n%s", request->comment, comment);
    else if (comment || !others)
        request->comment = comment;
}

static void close_by_person(Step *step, Status status)
{
    Request *request = step_edit(step);
    if (request->submission->kind == KIND_AUTHORIZE)
        request->merit = status == STATUS_APPROVED ? MERIT_CLEAN : MERIT_BLEMISHED;
    step_close(step, status,
               status == STATUS_REJECTED ? REASON_REJECTED_BY_PERSON : REASON_DECIDED_BY_PERSON);
}

static Status status_for_yes(const Request *request)
{
    if (request->submission->kind == KIND_AUTHORIZE)
        return request->edits ? STATUS_MODIFIED : STATUS_APPROVED;
    if (request->submission->kind == KIND_REVIEW)
        return request->edits ? STATUS_REVISED : STATUS_ACCEPTED;
    return STATUS_RESUMED;
}

static bool has_quorum(const Request *request)
{
    return names_count(request->deciders) >= request->terms.handling.approvals;
}

static void say_yes(Step *step, const Person *person)
{
    Request *request = step_edit(step);
    Names votes = request->status == STATUS_PENDING ? request->deciders : NULL;
    sign(step, person, people_entitled_among(request->arena, step->config, request, votes));
    record_vote(step, has_quorum(request) ? NULL : "request.voted");
    if (has_quorum(request))
        close_by_person(step, status_for_yes(request));
    else
        progress_catch_up(step);
}

static void modify(Step *step, const Person *person)
{
    if (!edit_apply(step, person))
        return;
    keep_comment(step);
    Request *request = step_edit(step);
    if (request->deciders)
        sign(step, person, NULL);
    if (has_quorum(request))
        close_by_person(step, status_for_yes(request));
    else
        progress_move_to(step, request->step);
}

/* A choice, typed in another letter case or given by its number, is that choice. Anything else is
 * the person's own words. */
static const char *as_offered(const Submission *submission, const Event *event)
{
    const Json *choices = json_get(submission->fields, "choices");
    int count = choices ? (int)choices->length : 0;
    const char *nearest = event->choice > 0 && event->choice <= count
                              ? choices->items[event->choice - 1].text
                              : event->answer;
    g_autofree char *folded = event->answer ? text_fold(event->answer) : NULL;
    for (int i = 0; folded && i < count; i++) {
        g_autofree char *choice = text_fold(choices->items[i].text);
        if (g_str_equal(choices->items[i].text, event->answer))
            return event->answer;
        if (g_str_equal(choice, folded))
            nearest = choices->items[i].text;
    }
    return nearest;
}

static void settle_alone(Step *step, const Person *person, Status status)
{
    sign(step, person, NULL);
    GString *payload = record_vote(step, NULL);
    if (status == STATUS_ANSWERED) {
        step_edit(step)->answer = as_offered(step->request->submission, step->event);
        json_put_text(payload, "answer", step->request->answer);
    }
    close_by_person(step, status);
}

/* The step that a person speaks for: their latest that has begun, else their next. */
static int step_of(const Step *step, const Person *person)
{
    const Request *request = step->request;
    int own = -1;
    for (int at = request->first_step; at < request_ladder(request)->count; at++)
        if ((own < 0 || at <= request->step) &&
            people_decides_at(step->config, request, at, person))
            own = at;
    return own;
}

static void escalate(Step *step, const Person *person)
{
    Request trial = *step->request;
    trial.first_step = step_of(step, person) + 1;
    trial.deciders = people_entitled_among(step->arena, step->config, &trial, trial.deciders);
    if (!progress_can_ask(step->config, &trial, trial.first_step, step->now)) {
        step_refuse(step, PROBLEM_CANNOT_ESCALATE,
                    "There is no later step with enough people who can be asked in time.");
        return;
    }
    Request *request = step_edit(step);
    request->first_step = trial.first_step;
    request->deciders = names_copy(request->arena, trial.deciders);
    request->escalation = step->event->comment;
    record_vote(step, "request.voted");
    if (request->step < request->first_step)
        progress_move_to(step, request->first_step);
    else
        progress_catch_up(step);
}

void vote_decide(Step *step)
{
    const Person *person = step_person(step);
    progress_check_deadline(step);
    if (!may_decide(step, person) || step->event->is_probe)
        return;
    switch (step->event->decision) {
    case DECISION_APPROVE:
    case DECISION_ACCEPT:
    case DECISION_RESUME:
        say_yes(step, person);
        break;
    case DECISION_MODIFY:
        modify(step, person);
        break;
    case DECISION_ANSWER:
        if (as_offered(step->request->submission, step->event))
            settle_alone(step, person, STATUS_ANSWERED);
        else
            fail_at(&step->refusal, PROBLEM_INVALID_FIELD, "answer", "answer is required.");
        break;
    case DECISION_TAKE_OVER:
        settle_alone(step, person, STATUS_TAKEN_OVER);
        break;
    case DECISION_REJECT:
        settle_alone(step, person, STATUS_REJECTED);
        break;
    case DECISION_ESCALATE:
        escalate(step, person);
        break;
    }
}

static bool may_cancel(Step *step, const Person *person)
{
    const Request *request = step->request;
    Caller caller = step->event->caller;

    if (caller.role != CALLER_AGENT && !people_is_entitled(step->config, request, person))
        return refuse_unentitled(step);
    if (request->redeemed_at)
        return step_refuse(step, PROBLEM_ALREADY_REDEEMED,
                           "It is too late to cancel: the permission was redeemed at %s.",
                           instant_text(request->redeemed_at).text);
    step->repeated = request->status == STATUS_CANCELLED;
    if (!step->repeated && request->status != STATUS_PENDING && !status_permits(request->status))
        return step_refuse_closed(step);
    return !step->repeated;
}

void vote_cancel(Step *step)
{
    const Person *person = step_person(step);
    progress_check_deadline(step);
    if (!may_cancel(step, person))
        return;
    Request *request = step_edit(step);
    request->deciders = NULL;
    request->comment = step->event->comment;
    if (person)
        sign(step, person, NULL);
    step_close(step, STATUS_CANCELLED,
               person ? REASON_CANCELLED_BY_PERSON : REASON_CANCELLED_BY_AGENT);
}
