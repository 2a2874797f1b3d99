#include "core/intake.h"

#include "base/json_write.h"
#include "core/delivery.h"
#include "core/ladder.h"
#include "core/policy.h"
#include "core/progress.h"
#include "core/session.h"

#include <string.h>

void intake_ask(Facts *facts, const Config *config, const Event *event, Instant now)
{
    if (event->kind == EVENT_HAND_OFF) {
        facts->session_key = event->paused->session_key;
        facts->wants_last_requests = true;
        return;
    }
    facts->wants_pending_count = true;
    facts_ask_history(facts, config, event->submission, event->id, now);
    facts_ask_twins(facts);
    session_ask(facts, config);
}

void intake_describe_version(GString *payload, const Request *request)
{
    const Submission *submission = request->submission;
    const Terms *terms = &request->terms;
    Digest body = digest_of(submission->body, strlen(submission->body));
    json_put_int(payload, "version", request->version);
    json_put_text(payload, "kind", kind_names[submission->kind]);
    json_put_text(payload, "action_hash", submission->action_hash);
    json_put_text(payload, "body_hash", digest_text(&body).text);
    json_put_text(payload, "route", route_names[terms->route]);
    json_put_text(payload, "rule", terms->rule);
    json_put_text(payload, "risk", risk_names[terms->handling.risk]);
    json_put_text(payload, "ladder", terms->handling.ladder.name);
    json_put_int(payload, "approvals", terms->handling.approvals);
    if (terms->floor != FLOOR_NONE)
        json_put_text(payload, "raised_by", floor_names[terms->floor]);
    if (terms->unknown)
        json_put_text(payload, "unknown", terms->unknown);
}

static Request *create(Step *step, const Submission *submission, const Terms *terms)
{
    Request *request = request_new();
    step_replace(step, request);
    request_set_submission(request, submission);
    request->id = step->event->id;
    request->created_at = step->now;
    request->generation = config_generation(step->config);
    request->clock_set_back = step->facts->clock_set_back;
    request->version = 1;
    request->terms = *terms;
    request->first_step = terms_first_step(terms);
    request->session_key = step->facts->session_key;
    request->deadline = submission_deadline(submission, step->now - step->event->queued_for);
    if (terms->handling.expires_in)
        request->deadline = MIN(request->deadline, step->now + terms->handling.expires_in);
    intake_describe_version(step_record(step, ENTRY_SUBMITTED, NULL), request);
    return request;
}

static bool admits(Step *step, const Agent *agent)
{
    if (!agent)
        return fail(&step->refusal, PROBLEM_FORBIDDEN, "This agent is no longer configured.");
    const Event *event = step->event;
    bool is_late =
        submission_deadline(event->submission, step->now - event->queued_for) <= step->now;
    if (is_late && json_get(event->submission->fields, "expires_in")) {
        g_autofree char *waited = duration_describe(event->queued_for);
        return fail_at(
            &step->refusal, PROBLEM_INVALID_FIELD, "expires_in",
            "expires_in has already passed: the request expired during its %s in the queue.",
            waited);
    }
    if (is_late)
        return fail_at(&step->refusal, PROBLEM_INVALID_FIELD, "expires_at",
                       "expires_at is in the past: it is now %s.", instant_text(step->now).text);
    if (step->facts->pending_count >= agent->max_pending)
        return fail(&step->refusal, PROBLEM_TOO_MANY_PENDING,
                    "%s has %d requests pending, which is its max_pending.", agent->id,
                    agent->max_pending);
    return true;
}

/* It has no twin key, so nagging does not stretch the cool-down. */
static void repeat_rejection(Step *step, const Request *rejection)
{
    Request *request = step_edit(step);
    request->related = rejection->id;
    request->deciders = names_copy(request->arena, rejection->deciders);
    request->generation = rejection->generation;
    request->last_way = rejection->last_way;
    request->comment = arena_text(request->arena, rejection->comment);
    step_close(step, STATUS_REJECTED, rejection->reason);
}

static void allow(Step *step)
{
    step_close(step, STATUS_APPROVED, REASON_ALLOWED_BY_POLICY);
    Request *request = step_edit(step);
    if (request->terms.route != ROUTE_NOTIFY)
        return;
    request->step = 0;
    Instant opens_at = ladder_opens_at(step->config, request, 0, step->now);
    if (opens_at != NEVER)
        delivery_send_cards(step,
                            ladder_people_at_work(step->arena, step->config, request, 0, opens_at));
}

void intake_submit(Step *step)
{
    const Facts *facts = step->facts;
    if (!admits(step, config_agent(step->config, step->event->submission->agent)))
        return;
    Terms terms = policy_judge(step->config, facts, step->event->draw, NULL);
    Request *request = create(step, step->event->submission, &terms);
    request->asked_key = facts->asked_key;
    if (!session_admits(step))
        return;

    if (facts->rejection) {
        repeat_rejection(step, facts->rejection);
    } else if (terms.route == ROUTE_DENY) {
        step_close(step, STATUS_REJECTED, REASON_DENIED_BY_POLICY);
    } else if (terms.needs_person) {
        request->twin_key = facts->twin_key;
        progress_start(step);
    } else {
        allow(step);
    }
}

Terms intake_hand_off_terms(const Config *config, const Request *paused, Limit limit, Instant now)
{
    const Agent *agent = config_agent(config, paused->agent);
    return (Terms){
        .route = ROUTE_ASK,
        .rule = limit_names[limit],
        .needs_person = true,
        .judged_at = now,
        .policy = config->digest,
        .handling = {.risk = RISK_MEDIUM,
                     .ladder = agent && agent->session ? *agent->session->ladders[limit]
                                                       : config->unlisted.handling.ladder,
                     .approvals = 1,
                     .on_expiry = EXPIRY_REJECT,
                     .decide_via = EVERYTHING,
                     .masks = paused->terms.handling.masks,
                     .mask_count = paused->terms.handling.mask_count},
    };
}

void intake_hand_off(Step *step)
{
    if (!step->facts->session) /* The store has failed, and nothing of this will be kept. */
        return;
    Terms terms =
        intake_hand_off_terms(step->config, step->event->paused, step->event->limit, step->now);
    g_autoptr(SubmissionRef) submission = session_describe_hand_off(step);
    create(step, submission, &terms)->is_handoff = true;
    progress_start(step);
}
