#include "core/progress.h"

#include "base/json_write.h"
#include "core/delivery.h"
#include "core/ladder.h"
#include "core/people.h"
#include "core/permit.h"
#include "core/policy.h"

/* A timer this late counts as on time, so that its lateness does not add up along the ladder. */
#define GRACE (5 * SECOND)
enum { GRACE_SHARE_OF_WAIT = 20 };

static GString *record_step(Step *step, EntryType type, const char *event)
{
    GString *payload = step_record(step, type, event);
    json_put_int(payload, "step", step->request->step + 1);
    json_put_text(payload, "group", request_step(step->request)->group);
    return payload;
}

static void message_step(Step *step, EntryType type, const char *event, Instant counted_at)
{
    Request *request = step_edit(step);
    Names people =
        ladder_people_at_work(step->arena, step->config, request, request->step, step->now);
    GString *payload = record_step(step, type, event);
    json_put_texts(payload, "via", request_step(request)->via);
    json_put_texts(payload, "people", people);
    json_put_int(payload, "version", request->version);
    request->messaged_at = counted_at;
    request->asked_at = request->asked_at ? request->asked_at : step->now;
    /* A reminder starts afresh, so that other channels are tried again if need be. */
    request->trying = request->unreached = NULL;
    delivery_send_cards(step, people);
}

/* A yes leaves fewer people to ask, but must not take away the time that the others were given. */
static Instant no_sooner_than_promised(const Request *request, Instant end)
{
    return names_count(request->deciders) && request->deadline == NEVER
               ? MAX(end, request->expires_at)
               : end;
}

static void plan_expiry(Step *step)
{
    Instant expires_at =
        no_sooner_than_promised(step->request, ladder_expiry(step->config, step->request));
    if (expires_at != step->request->expires_at)
        step_edit(step)->expires_at = expires_at;
}

static void queue(Step *step, Instant until)
{
    Request *request = step_edit(step);
    request->queued_until = until;
    request->reason = REASON_QUEUED;
    json_put_instant(record_step(step, ENTRY_QUEUED, "request.queued"), "until", until);
}

static void begin(Step *step, Instant due)
{
    Request *request = step_edit(step);
    Duration grace = MIN(GRACE, request_step(request)->wait / GRACE_SHARE_OF_WAIT);
    Instant start = step->now - due <= grace ? due : step->now;
    request->queued_until = 0;
    request->reason = REASON_AWAITING_DECISION;
    request->step_ends_at = ladder_step_end(step->config, request, request->step, start);
    plan_expiry(step);
    if (request->messaged_at)
        message_step(step, ENTRY_ESCALATED, "request.escalated", start);
    else
        message_step(step, ENTRY_NOTIFIED, status_events[STATUS_PENDING], start);
}

/* Gives the turn, which was due at `due`, to `ladder_step` or a later one. False if there is none.
 */
static bool pass_turn(Step *step, int ladder_step, Instant due)
{
    Turn turn = ladder_turn(step->config, step->request, ladder_step, step->now);
    if (turn.starts_at == NEVER)
        return false;
    Request *request = step_edit(step);
    request->step = turn.step;
    request->trying = NULL;
    if (turn.starts_at > step->now)
        queue(step, turn.starts_at);
    else
        begin(step, due);
    return true;
}

void progress_end_unanswered(Step *step, Status status, Reason reason)
{
    Request *request = step_edit(step);
    request->deciders = NULL;
    request->comment = NULL;
    step_close(step, status, reason);
}

static void reject_unasked(Step *step, Reason reason)
{
    Request *request = step_edit(step);
    int last =
        reason == REASON_OFF_HOURS ? request->first_step : request_ladder(request)->count - 1;
    Instant first = NEVER;
    for (int at = request->first_step; at <= last; at++) {
        Instant opens_at = ladder_opens_at(step->config, request, at, step->now);
        first = MIN(first, opens_at);
    }
    request->next_opening = first == NEVER ? 0 : first;
    progress_end_unanswered(step, STATUS_REJECTED, reason);
}

/* There is no later step to ask. Whoever was asked may still decide, until it expires. */
static void hold(Step *step, Instant since)
{
    Request *request = step_edit(step);
    request->queued_until = 0;
    request->reason = REASON_AWAITING_DECISION;
    request->step_ends_at =
        request->deadline == NEVER ? no_sooner_than_promised(request, since) : request->deadline;
}

static void leave_queue(Step *step)
{
    const Request *request = step->request;
    /* Unless a reload has moved the opening, there is nothing to do before it. */
    if (step->now < request->queued_until &&
        ladder_opens_at(step->config, request, request->step, step->now) == request->queued_until)
        return;
    if (pass_turn(step, request->step, MIN(request->queued_until, step->now)))
        return;
    if (request->messaged_at)
        hold(step, step->now);
    else
        reject_unasked(step, REASON_NOBODY_AVAILABLE);
}

static void go_on_with_step(Step *step)
{
    const Request *request = step->request;
    Instant ends_at = request->step_ends_at;
    if (step->now >= ends_at) {
        if (!pass_turn(step, request->step + 1, ends_at))
            hold(step, ends_at);
    } else if (ladder_opens_at(step->config, request, request->step, step->now) == NEVER) {
        pass_turn(step, request->step + 1, step->now);
    }
}

/* Whether people had the whole action for nine tenths of the policy's window. A window of a few
 * seconds may lose a little more, since sending takes time. */
static bool was_delivered_in_time(const Request *request, Instant own_end)
{
    Duration expires_in = request->terms.handling.expires_in;
    Duration window = expires_in ? expires_in : own_end - request->asked_at;
    Duration slack = MAX(window / 10, MIN(window / 4, SECOND));
    return request->delivered_at && request->expires_at - request->delivered_at >= window - slack;
}

static bool lapses_into_approval(const Step *step)
{
    const Request *request = step->request;
    /* Someone who is saying no just too late, or could not reach the service, is doubt. So is a
     * clock that was set: a step ahead moves `up_since` too. */
    bool silence_is_sure = step->event->kind == EVENT_TICK &&
                           step->event->up_since <= request->created_at &&
                           step->facts->clock_set_back == request->clock_set_back;
    if (!silence_is_sure || request->edits || request->objected ||
        !terms_may_lapse_into_approval(&request->terms, request->submission))
        return false;
    Instant own_end = ladder_own_end(step->config, request);
    return request->expires_at >= own_end && was_delivered_in_time(request, own_end) &&
           permit_policy_stands(step);
}

static bool extend(Step *step)
{
    const Request *request = step->request;
    if (request->extended ||
        terms_on_expiry(&request->terms, request->submission) != EXPIRY_ESCALATE)
        return false;
    const Ladder *ladder = request_ladder(request);
    int last = ladder->count - 1;
    while (last >= request->first_step &&
           ladder_opens_at(step->config, request, last, step->now) == NEVER)
        last--;
    if (last < request->first_step)
        return false;
    Instant was = request->expires_at;
    Instant deadline =
        ladder_after_working(step->config, request, last, was, ladder->steps[last].wait);
    if (deadline <= step->now)
        return false;

    Request *next = step_edit(step);
    next->extended = true;
    next->step = last;
    next->deadline = next->expires_at = deadline;
    json_put_instant(record_step(step, ENTRY_EXTENDED, "request.extended"), "until", deadline);
    if (!pass_turn(step, last, was))
        hold(step, was);
    return true;
}

static void set_timer(Step *step)
{
    const Request *request = step->request;
    Instant wake_at = request->queued_until ? request->queued_until : request->step_ends_at;
    Instant reminder = ladder_next_reminder(step->config, request, step->now);
    wake_at = MIN(MIN(wake_at, reminder), request->expires_at);
    if (wake_at != request->wake_at)
        step_edit(step)->wake_at = wake_at;
}

static bool is_pending(const Step *step)
{
    return step->request->status == STATUS_PENDING;
}

void progress_check_deadline(Step *step)
{
    if (!is_pending(step) || step->now < step->request->expires_at)
        return;
    if (extend(step))
        set_timer(step);
    else if (lapses_into_approval(step))
        progress_end_unanswered(step, STATUS_APPROVED, REASON_APPROVED_ON_EXPIRY);
    else
        progress_end_unanswered(step, STATUS_EXPIRED, REASON_DEADLINE_PASSED);
}

static void plan_ahead(Step *step)
{
    if (!is_pending(step))
        return;
    plan_expiry(step);
    progress_check_deadline(step);
    if (!is_pending(step))
        return;
    if (ladder_next_reminder(step->config, step->request, step->now) == step->now)
        message_step(step, ENTRY_REMINDED, "request.reminded", step->now);
    set_timer(step);
}

void progress_start(Step *step)
{
    const Request *request = step->request;
    if (!people_suffice(step->config, request)) {
        progress_end_unanswered(step, STATUS_REJECTED, REASON_NOBODY_AVAILABLE);
        return;
    }
    Turn turn = ladder_turn(step->config, request, request->first_step, step->now);
    Instant opens_at = ladder_opens_at(step->config, request, request->first_step, step->now);
    bool is_closed = opens_at == NEVER ? turn.starts_at > step->now : opens_at > step->now;
    if (is_closed && request_ladder(request)->off_hours == OFF_HOURS_REJECT)
        reject_unasked(step, REASON_OFF_HOURS);
    else if (!pass_turn(step, request->first_step, step->now))
        reject_unasked(step, REASON_NOBODY_AVAILABLE);
    plan_ahead(step);
}

bool progress_can_ask(const Config *config, const Request *request, int ladder_step, Instant now)
{
    return people_suffice(config, request) &&
           ladder_turn(config, request, ladder_step, now).starts_at != NEVER;
}

void progress_move_to(Step *step, int ladder_step)
{
    pass_turn(step, ladder_step, step->now);
    plan_ahead(step);
}

/* The vote of someone who may no longer decide does not count. */
static void drop_void_votes(Step *step)
{
    Names votes = step->request->deciders;
    Names valid = people_entitled_among(step->arena, step->config, step->request, votes);
    if (names_count(valid) < names_count(votes)) {
        Request *request = step_edit(step);
        request->deciders = names_copy(request->arena, valid);
    }
}

void progress_catch_up(Step *step)
{
    progress_check_deadline(step);
    if (!is_pending(step))
        return;
    drop_void_votes(step);
    if (!people_suffice(step->config, step->request))
        progress_end_unanswered(step, STATUS_REJECTED, REASON_NOBODY_AVAILABLE);
    else if (step->request->queued_until)
        leave_queue(step);
    else
        go_on_with_step(step);
    plan_ahead(step);
}
