#include "core/permit.h"

#include "base/json_write.h"
#include "core/ladder.h"
#include "core/people.h"
#include "core/policy.h"
#include "core/wording.h"

#include <string.h>

char *permit_claims(const Config *config, const Request *request)
{
    GString *out = g_string_sized_new(400);
    json_open_object(out, NULL);
    json_put_text(out, "iss", config->public_url);
    json_put_text(out, "sub", request->agent);
    request_id_put(out, "jti", request->id);
    json_put_int(out, "iat", request->closed_at / SECOND);
    json_put_int(out, "exp", request_token_expiry(request) / SECOND);
    json_put_int(out, "version", request->version);
    json_put_text(out, "action_hash", request->submission->action_hash);
    json_put_texts(out, "approvers", request->deciders);
    json_close_object(out);
    return g_string_free(out, FALSE);
}

void permit_ask(Facts *facts, const Config *config, const Request *request)
{
    if (!g_str_equal(request->terms.policy, config->digest))
        facts_ask_history(facts, config, request->submission, request->id,
                          request->terms.judged_at);
}

/* `trial` is the request under the new terms. */
static bool deciders_suffice(const Step *step, const Request *trial)
{
    const Handling *wanted = &trial->terms.handling;
    Names entitled = people_entitled_among(step->arena, step->config, trial, trial->deciders);
    return names_count(entitled) >= wanted->approvals && !(trial->ways & ~wanted->decide_via) &&
           wanted->risk <= step->request->terms.handling.risk;
}

bool permit_policy_stands(const Step *step)
{
    const Request *request = step->request;
    if (g_str_equal(request->terms.policy, step->config->digest))
        return true;
    Terms terms = policy_judge(step->config, step->facts, (uint32_t)request->terms.draw, NULL);
    bool is_approved = status_permits(request->status);
    if (terms.route >= ROUTE_TAKEOVER ||
        (is_approved && step_steady_now(step) >= request->closed_at + terms.handling.token_ttl))
        return false;
    if (!terms.needs_person)
        return true;
    Request trial = *request;
    trial.terms = terms;
    if (g_str_equal(terms.handling.ladder.name, request_ladder(request)->name))
        trial.terms.handling.ladder = *request_ladder(request);
    trial.first_step = terms_first_step(&trial.terms);
    if (!is_approved || request->reason == REASON_APPROVED_ON_EXPIRY)
        return terms_may_lapse_into_approval(&terms, request->submission) &&
               ladder_own_end(step->config, &trial) <= request->expires_at;
    return deciders_suffice(step, &trial);
}

static const char *first_void_approver(const Config *config, const Request *request)
{
    FOR_EACH_NAME(id, request->deciders)
        if (!people_vote_counts(config, request, id))
            return id;
    return NULL;
}

bool permit_is_revoked(const Config *config, const Request *request, Instant now)
{
    if (first_void_approver(config, request))
        return true;
    if (g_str_equal(request->terms.policy, config->digest))
        return false;
    g_autoptr(Facts) facts = facts_new();
    permit_ask(facts, config, request);
    g_autoptr(Step) step = step_new(config, facts, request, NULL, now);
    return !facts->recent_count && !facts->wants_track_record && !permit_policy_stands(step);
}

bool permit_caller_may_execute(const Step *step)
{
    Caller caller = step->event->caller;
    const char *asker = step->request->agent;
    const Agent *agent =
        caller.role == CALLER_AGENT ? config_agent(step->config, caller.name) : NULL;
    return agent && (g_str_equal(agent->id, asker) || names_contain(agent->redeems_for, asker));
}

static bool may_execute(Step *step)
{
    return permit_caller_may_execute(step) ||
           step_refuse(
               step, PROBLEM_FORBIDDEN,
               "Only the agent that asked, or one whose redeems_for names it, may do this.");
}

static bool token_fits(Step *step)
{
    const Request *request = step->request;
    const Event *event = step->event;
    const char *approved = request->submission->action_hash;
    if (!status_permits(request->status) || event->version != request->version ||
        g_strcmp0(event->token_hash, approved) != 0)
        return step_refuse(step, PROBLEM_NOT_APPROVED, "The token is void: its request is %s.",
                           status_names[request->status]);
    if (g_strcmp0(event->action_hash, approved) != 0)
        return step_refuse(step, PROBLEM_ACTION_MISMATCH,
                           "This is not the action that was approved: its hash is %s, not %s.",
                           event->action_hash, approved);
    /* The token was checked before this transaction, which may have found the rollback. */
    if (request->closed_at <= step->facts->void_until)
        return step_refuse(step, PROBLEM_INVALID_TOKEN, WORDING_VOID);
    if (step_steady_now(step) >= request_token_expiry(request))
        return step_refuse(step, PROBLEM_TOKEN_EXPIRED, "The token expired at %s. Ask again.",
                           instant_text(request_token_expiry(request)).text);
    return true;
}

static bool is_unspent(Step *step)
{
    const Request *request = step->request;
    const Event *event = step->event;
    if (!request->redeemed_at)
        return true;
    step->repeated = event->execution_id &&
                     g_strcmp0(event->execution_id, request->execution_id) == 0 &&
                     g_str_equal(event->caller.name, request->redeemed_by) &&
                     request->execution == EXECUTION_UNREPORTED;
    if (!step->repeated)
        step_refuse(step, PROBLEM_ALREADY_REDEEMED, "The token was redeemed at %s, and works once.",
                    instant_text(request->redeemed_at).text);
    return false;
}

static bool approval_stands(Step *step)
{
    const char *id = first_void_approver(step->config, step->request);
    if (id)
        return step_refuse(step, PROBLEM_APPROVER_NOT_ENTITLED,
                           "%s approved this but has since been replaced, or is no longer "
                           "entitled to. Ask again.",
                           id);
    return permit_policy_stands(step) ||
           step_refuse(step, PROBLEM_POLICY_CHANGED,
                       "The policy has changed: it now denies this, or needs more approval than it "
                       "had. Ask again.");
}

void permit_redeem(Step *step)
{
    if (!may_execute(step) || !token_fits(step) || !is_unspent(step) || !approval_stands(step))
        return;
    Request *request = step_edit(step);
    request->redeemed_at = step->now;
    request->redeemed_by = step->event->caller.name;
    request->execution_id = step->event->execution_id;

    GString *payload = step_record(step, ENTRY_REDEEMED, "request.redeemed");
    json_put_int(payload, "version", request->version);
    json_put_text(payload, "action_hash", request->submission->action_hash);
    json_put_text(payload, "execution_id", request->execution_id);
}

static bool may_report(Step *step, const IndexKey *report)
{
    const Request *request = step->request;
    if (!request->redeemed_at)
        return step_refuse(step, PROBLEM_NOT_REDEEMED,
                           "Nothing may have run: no permission for this request was redeemed.");
    if (!g_str_equal(step->event->caller.name, request->redeemed_by))
        return step_refuse(step, PROBLEM_FORBIDDEN, "Only %s, which redeemed it, may report on it.",
                           request->redeemed_by);
    if (request->execution == EXECUTION_UNREPORTED)
        return true;
    step->repeated = memcmp(report->bytes, request->report_key.bytes, sizeof report->bytes) == 0;
    if (!step->repeated)
        step_refuse(step, PROBLEM_ALREADY_REPORTED, "Its execution was already reported, as %s.",
                    execution_names[request->execution]);
    return false;
}

void permit_report_execution(Step *step)
{
    const Event *event = step->event;
    IndexKey report = index_key_of(NAMES(json_canonical(step->arena, event->report)));
    if (!may_execute(step) || !may_report(step, &report))
        return;
    Request *request = step_edit(step);
    request->execution = event->execution;
    request->report_key = report;

    GString *payload = step_record(step, ENTRY_EXECUTED, "request.executed");
    json_put_text(payload, "status", execution_names[event->execution]);
    json_put(payload, "result", json_get(event->report, "result"));
    json_put(payload, "side_effects", json_get(event->report, "side_effects"));
}

void permit_report_incident(Step *step)
{
    if (!step_person(step) || !people_may_see(step->config, step->request, step->event->caller)) {
        step_refuse(step, PROBLEM_NOT_ENTITLED,
                    "Only a person on its ladder, or an auditor, may report an incident.");
        return;
    }
    if (!status_permits(step->request->status)) {
        step_refuse(step, PROBLEM_NOT_APPROVED,
                    "An incident is reported against an approval, and this request is %s.",
                    status_names[step->request->status]);
        return;
    }
    if (step->event->is_probe)
        return;
    if (!step->request->incident_at)
        step_edit(step)->incident_at = step->now;
    json_put_text(step_record(step, ENTRY_INCIDENT, "request.incident"), "comment",
                  step->event->comment);
}
