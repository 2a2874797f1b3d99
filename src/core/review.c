#include "core/review.h"

#include "base/json_write.h"
#include "core/delivery.h"
#include "core/edit_rules.h"
#include "core/intake.h"
#include "core/people.h"
#include "core/policy.h"
#include "core/progress.h"

bool review_is_due(const Config *config, const Request *request)
{
    return request->status == STATUS_PENDING && request->generation < config_generation(config);
}

static bool ladder_works(const Config *config, const Request *request)
{
    const Ladder *ladder = request_ladder(request);
    FOR_EACH(step, ladder->steps, ladder->count)
        if (!g_str_equal(step->group, OWNER_GROUP) &&
            !g_hash_table_contains(config->groups, step->group))
            return false;
    return people_suffice(config, request);
}

static bool has_same_groups(const Ladder *a, const Ladder *b)
{
    for (int i = 0; i < a->count && a->count == b->count; i++)
        if (!g_str_equal(a->steps[i].group, b->steps[i].group))
            return false;
    return a->count == b->count;
}

static bool demands_more(const Terms *judged, const Terms *old)
{
    const Handling *wanted = &judged->handling;
    return judged->needs_person &&
           (judged->route > MAX(old->route, ROUTE_ASK) || wanted->risk > old->handling.risk ||
            wanted->approvals > old->handling.approvals ||
            old->handling.decide_via & ~wanted->decide_via ||
            !g_str_equal(wanted->ladder.name, old->handling.ladder.name));
}

/* The new terms, but in nothing milder than the old. */
static Terms combine(Arena *arena, const Terms *old, const Terms *judged)
{
    Terms terms = *judged;
    terms.handling = old->handling;
    handling_demand_both(arena, &terms.handling, &judged->handling);
    terms.handling.ladder = judged->handling.ladder;
    terms.route = MAX(MAX(old->route, judged->route), ROUTE_ASK);
    terms.needs_person = true;
    if (terms.route > judged->route) {
        terms.rule = old->rule;
        terms.floor = old->floor;
    }
    if (terms.route == ROUTE_TAKEOVER)
        terms.handling.approvals = judged->handling.approvals;
    return terms;
}

static void record_new_terms(Step *step)
{
    GString *payload = step_record(step, ENTRY_REROUTED, "request.rerouted");
    intake_describe_version(payload, step->request);
    if (step->request->terms.route != ROUTE_DENY)
        json_put_text(payload, "group", request_step(step->request)->group);
}

static void record_voided_votes(Step *step)
{
    Names voided = NULL;
    FOR_EACH_NAME(id, step->before->deciders)
        if (!names_contain(step->request->deciders, id))
            voided = names_with(step->arena, voided, id);
    if (voided)
        json_put_texts(step_record(step, ENTRY_VOTES_VOIDED, "request.voted"), "voters", voided);
}

static void deny(Step *step, const Terms *judged)
{
    Terms *terms = &step_edit(step)->terms;
    terms->route = ROUTE_DENY;
    terms->rule = judged->rule;
    terms->unknown = judged->unknown;
    terms->policy = judged->policy;
    record_new_terms(step);
    progress_end_unanswered(step, STATUS_REJECTED, REASON_DENIED_BY_POLICY);
}

static void reroute(Step *step, const Terms *judged)
{
    Request *request = step_edit(step);
    const Terms old = request->terms;
    request->terms = combine(request->arena, &old, judged);
    const Handling *handling = &request->terms.handling;
    int last = handling->ladder.count - 1;
    bool is_same_ladder = g_str_equal(handling->ladder.name, old.handling.ladder.name);
    request->first_step =
        MAX(terms_first_step(&request->terms), is_same_ladder ? MIN(request->first_step, last) : 0);
    bool keeps_step =
        is_same_ladder && request->step >= request->first_step && request->step <= last;
    if (!keeps_step)
        request->step = request->first_step;
    if (handling->expires_in && handling->expires_in != old.handling.expires_in)
        request->deadline = MIN(request->deadline, step->now + handling->expires_in);
    /* A yes by link, or in a batch, may not be enough any more. */
    if (handling->risk > old.handling.risk || request->ways & ~handling->decide_via)
        request->deciders = NULL;
    request->objected = true; /* Its people have not had these terms for the whole window. */
    record_new_terms(step);
    if (!keeps_step) {
        request->messaged_at = 0;
        progress_move_to(step, request->step);
    }
}

static void follow_policy(Step *step)
{
    const Request *request = step->request;
    if (g_str_equal(request->terms.policy, step->config->digest))
        return;
    Terms judged =
        request->is_handoff
            ? intake_hand_off_terms(step->config, request,
                                    MAX(keyword_find(limit_names, request->terms.rule), 0),
                                    step->now)
            : policy_judge(step->config, step->facts, (uint32_t)request->terms.draw, NULL);
    judged.twin = request->terms.twin;
    judged.judged_at = request->terms.judged_at;

    if (judged.route == ROUTE_DENY) {
        deny(step, &judged);
    } else if (demands_more(&judged, &request->terms) ||
               (!ladder_works(step->config, request) &&
                !has_same_groups(&judged.handling.ladder, request_ladder(request)))) {
        reroute(step, &judged);
    } else {
        Request *next = step_edit(step);
        handling_limit_edits(next->arena, &next->terms.handling, &judged.handling);
    }
}

void review_apply(Step *step)
{
    progress_check_deadline(step);
    if (step->request->status != STATUS_PENDING)
        return;
    Request *request = step_edit(step);
    Names votes = NULL;
    FOR_EACH_NAME(id, request->deciders)
        if (config_person_generation(step->config, id) <= request->generation)
            votes = names_with(request->arena, votes, id);
    request->deciders = votes;
    delivery_forget_old_addresses(step);
    request->generation = config_generation(step->config);

    follow_policy(step);
    progress_catch_up(step);
    if (request->status != STATUS_PENDING)
        return;
    record_voided_votes(step);
    delivery_send_missing_cards(step);
}
