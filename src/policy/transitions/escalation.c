#include "policy/transitions/escalation.h"

#include "policy/access.h"
#include "policy/rules.h"
#include "policy/transitions/delivery.h"
#include "policy/transitions/ladder.h"
#include "policy/transitions/permission.h"
#include "util/json_write.h"

/* A timer this late counts as on time, so that its lateness does not add up along the ladder. */
#define GRACE (5 * SECOND)
enum { GRACE_SHARE_OF_WAIT = 20 };

static GString *record_step(Transition *transition, AuditEntryType type, const char *event)
{
    GString *payload = transition_record(transition, type, event);
    json_put_int(payload, "step", transition->request->step + 1);
    json_put_text(payload, "group", request_step(transition->request)->group);
    return payload;
}

static void message_step(Transition *transition, AuditEntryType type, const char *event,
                         Instant counted_at)
{
    Request *request = transition_edit(transition);
    Names people = ladder_people_at_work(transition->arena, transition->config, request,
                                         request->step, transition->now);
    GString *payload = record_step(transition, type, event);
    json_put_texts(payload, "via", request_step(request)->via);
    json_put_texts(payload, "people", people);
    json_put_int(payload, "version", request->version);
    request->messaged_at = counted_at;
    request->asked_at = request->asked_at ? request->asked_at : transition->now;
    /* A reminder starts afresh, so that other channels are tried again if need be. */
    request->step_destinations = request->failed_destinations = NULL;
    delivery_send_cards(transition, people);
}

/* A yes leaves fewer people to ask, but must not take away the time that the others were given. */
static Instant no_sooner_than_promised(const Request *request, Instant end)
{
    return names_count(request->deciders) && request->deadline == NEVER
               ? MAX(end, request->expires_at)
               : end;
}

static void plan_expiry(Transition *transition)
{
    Instant expires_at = no_sooner_than_promised(
        transition->request, ladder_expiry(transition->config, transition->request));
    if (expires_at != transition->request->expires_at)
        transition_edit(transition)->expires_at = expires_at;
}

static void queue(Transition *transition, Instant until)
{
    Request *request = transition_edit(transition);
    request->queued_until = until;
    request->reason = REASON_QUEUED;
    json_put_instant(record_step(transition, ENTRY_QUEUED, "request.queued"), "until", until);
}

static void begin(Transition *transition, Instant due)
{
    Request *request = transition_edit(transition);
    Duration grace = MIN(GRACE, request_step(request)->wait / GRACE_SHARE_OF_WAIT);
    Instant start = transition->now - due <= grace ? due : transition->now;
    request->queued_until = 0;
    request->reason = REASON_AWAITING_DECISION;
    request->step_ends_at = ladder_step_end(transition->config, request, request->step, start);
    plan_expiry(transition);
    if (request->messaged_at)
        message_step(transition, ENTRY_ESCALATED, "request.escalated", start);
    else
        message_step(transition, ENTRY_NOTIFIED, status_events[STATUS_PENDING], start);
}

/* Gives the turn, which was due at `due`, to `ladder_step` or a later one. False if there is none.
 */
static bool pass_turn(Transition *transition, int ladder_step, Instant due)
{
    StepStart turn = ladder_next_step_start(transition->config, transition->request, ladder_step,
                                            transition->now);
    if (turn.starts_at == NEVER)
        return false;
    Request *request = transition_edit(transition);
    request->step = turn.step;
    request->step_destinations = NULL;
    if (turn.starts_at > transition->now)
        queue(transition, turn.starts_at);
    else
        begin(transition, due);
    return true;
}

void escalation_end_unanswered(Transition *transition, Status status, Reason reason)
{
    Request *request = transition_edit(transition);
    request->deciders = NULL;
    request->comment = NULL;
    transition_close(transition, status, reason);
}

static void reject_unasked(Transition *transition, Reason reason)
{
    Request *request = transition_edit(transition);
    int last =
        reason == REASON_OFF_HOURS ? request->first_step : request_ladder(request)->count - 1;
    Instant first = NEVER;
    for (int at = request->first_step; at <= last; at++) {
        Instant opens_at = ladder_opens_at(transition->config, request, at, transition->now);
        first = MIN(first, opens_at);
    }
    request->next_opening = first == NEVER ? 0 : first;
    escalation_end_unanswered(transition, STATUS_REJECTED, reason);
}

/* There is no later step to ask. Whoever was asked may still decide, until it expires. */
static void hold(Transition *transition, Instant since)
{
    Request *request = transition_edit(transition);
    request->queued_until = 0;
    request->reason = REASON_AWAITING_DECISION;
    request->step_ends_at =
        request->deadline == NEVER ? no_sooner_than_promised(request, since) : request->deadline;
}

static void leave_queue(Transition *transition)
{
    const Request *request = transition->request;
    /* Unless a reload has moved the opening, there is nothing to do before it. */
    if (transition->now < request->queued_until &&
        ladder_opens_at(transition->config, request, request->step, transition->now) ==
            request->queued_until)
        return;
    if (pass_turn(transition, request->step, MIN(request->queued_until, transition->now)))
        return;
    if (request->messaged_at)
        hold(transition, transition->now);
    else
        reject_unasked(transition, REASON_NOBODY_AVAILABLE);
}

static void go_on_with_step(Transition *transition)
{
    const Request *request = transition->request;
    Instant ends_at = request->step_ends_at;
    if (transition->now >= ends_at) {
        if (!pass_turn(transition, request->step + 1, ends_at))
            hold(transition, ends_at);
    } else if (ladder_opens_at(transition->config, request, request->step, transition->now) ==
               NEVER) {
        pass_turn(transition, request->step + 1, transition->now);
    }
}

/* Whether people had the whole action for nine tenths of the policy's window. A window of a few
 * seconds may lose a little more, since sending takes time. */
static bool was_delivered_in_time(const Request *request, Instant own_end)
{
    Duration expires_in = request->policy_result.settings.expires_in;
    Duration window = expires_in ? expires_in : own_end - request->asked_at;
    Duration tolerance = MAX(window / 10, MIN(window / 4, SECOND));
    return request->delivered_at &&
           request->expires_at - request->delivered_at >= window - tolerance;
}

static bool lapses_into_approval(const Transition *transition)
{
    const Request *request = transition->request;
    /* Someone who is saying no just too late, or could not reach the service, is doubt. So is a
     * clock that was set: a step ahead moves `up_since` too. */
    bool silence_is_sure = transition->event->kind == EVENT_TICK &&
                           transition->event->up_since <= request->created_at &&
                           transition->facts->clock_set_back == request->clock_set_back;
    if (!silence_is_sure || request->edits || request->objected ||
        !policy_result_may_approve_on_expiry(&request->policy_result, request->submission))
        return false;
    Instant own_end = ladder_own_end(transition->config, request);
    return request->expires_at >= own_end && was_delivered_in_time(request, own_end) &&
           permission_policy_still_allows(transition);
}

static bool extend(Transition *transition)
{
    const Request *request = transition->request;
    if (request->extended ||
        policy_result_on_expiry(&request->policy_result, request->submission) != EXPIRY_ESCALATE)
        return false;
    const Ladder *ladder = request_ladder(request);
    int last = ladder->count - 1;
    while (last >= request->first_step &&
           ladder_opens_at(transition->config, request, last, transition->now) == NEVER)
        last--;
    if (last < request->first_step)
        return false;
    Instant was = request->expires_at;
    Instant deadline =
        ladder_after_working(transition->config, request, last, was, ladder->steps[last].wait);
    if (deadline <= transition->now)
        return false;

    Request *next = transition_edit(transition);
    next->extended = true;
    next->step = last;
    next->deadline = next->expires_at = deadline;
    json_put_instant(record_step(transition, ENTRY_EXTENDED, "request.extended"), "until",
                     deadline);
    if (!pass_turn(transition, last, was))
        hold(transition, was);
    return true;
}

static void set_timer(Transition *transition)
{
    const Request *request = transition->request;
    Instant wake_at = request->queued_until ? request->queued_until : request->step_ends_at;
    Instant reminder = ladder_next_reminder(transition->config, request, transition->now);
    wake_at = MIN(MIN(wake_at, reminder), request->expires_at);
    if (wake_at != request->wake_at)
        transition_edit(transition)->wake_at = wake_at;
}

static bool is_pending(const Transition *transition)
{
    return transition->request->status == STATUS_PENDING;
}

void escalation_check_deadline(Transition *transition)
{
    if (!is_pending(transition) || transition->now < transition->request->expires_at)
        return;
    if (extend(transition))
        set_timer(transition);
    else if (lapses_into_approval(transition))
        escalation_end_unanswered(transition, STATUS_APPROVED, REASON_APPROVED_ON_EXPIRY);
    else
        escalation_end_unanswered(transition, STATUS_EXPIRED, REASON_DEADLINE_PASSED);
}

static void plan_ahead(Transition *transition)
{
    if (!is_pending(transition))
        return;
    plan_expiry(transition);
    escalation_check_deadline(transition);
    if (!is_pending(transition))
        return;
    if (ladder_next_reminder(transition->config, transition->request, transition->now) ==
        transition->now)
        message_step(transition, ENTRY_REMINDED, "request.reminded", transition->now);
    set_timer(transition);
}

void escalation_start(Transition *transition)
{
    const Request *request = transition->request;
    if (!access_has_enough_people(transition->config, request)) {
        escalation_end_unanswered(transition, STATUS_REJECTED, REASON_NOBODY_AVAILABLE);
        return;
    }
    StepStart turn =
        ladder_next_step_start(transition->config, request, request->first_step, transition->now);
    Instant opens_at =
        ladder_opens_at(transition->config, request, request->first_step, transition->now);
    bool is_closed =
        opens_at == NEVER ? turn.starts_at > transition->now : opens_at > transition->now;
    if (is_closed && request_ladder(request)->off_hours == OFF_HOURS_REJECT)
        reject_unasked(transition, REASON_OFF_HOURS);
    else if (!pass_turn(transition, request->first_step, transition->now))
        reject_unasked(transition, REASON_NOBODY_AVAILABLE);
    plan_ahead(transition);
}

bool escalation_can_ask(const Config *config, const Request *request, int ladder_step, Instant now)
{
    return access_has_enough_people(config, request) &&
           ladder_next_step_start(config, request, ladder_step, now).starts_at != NEVER;
}

void escalation_move_to(Transition *transition, int ladder_step)
{
    pass_turn(transition, ladder_step, transition->now);
    plan_ahead(transition);
}

/* The vote of someone who may no longer decide does not count. */
static void drop_void_votes(Transition *transition)
{
    Names votes = transition->request->deciders;
    Names valid =
        access_valid_votes(transition->arena, transition->config, transition->request, votes);
    if (names_count(valid) < names_count(votes)) {
        Request *request = transition_edit(transition);
        request->deciders = names_copy(request->arena, valid);
    }
}

void escalation_catch_up(Transition *transition)
{
    escalation_check_deadline(transition);
    if (!is_pending(transition))
        return;
    drop_void_votes(transition);
    if (!access_has_enough_people(transition->config, transition->request))
        escalation_end_unanswered(transition, STATUS_REJECTED, REASON_NOBODY_AVAILABLE);
    else if (transition->request->queued_until)
        leave_queue(transition);
    else
        go_on_with_step(transition);
    plan_ahead(transition);
}
