#include "policy/rules.h"

#include "policy/transitions/edit_rules.h"

#include <string.h>

enum { SHARE_DIGITS = 30 };

typedef struct {
    const Facts *facts;
    GArray *rule_results;
    PolicyResult policy_result;
    double rate;
} Evaluation;

static Truth test_number(const Test *test, const char *text)
{
    return test_value(test, &(Json){JSON_NUMBER, (uint32_t)strlen(text), .text = text});
}

static Truth test_count(const Test *test, int count)
{
    g_autofree char *text = g_strdup_printf("%d", count);
    return test_number(test, text);
}

static Truth test_recent(const Condition *condition, const Facts *facts)
{
    FOR_EACH(fact, facts->recent, facts->recent_count) {
        if (fact->condition != condition || fact->unindexed)
            continue;
        Truth exact = test_count(&condition->test, fact->exact_count);
        return exact == test_count(&condition->test, fact->loose_count) ? exact : TRUTH_UNKNOWN;
    }
    return TRUTH_UNKNOWN;
}

/* Computes the share by decimal long division, so that 49 of 50 is exactly 0.98. */
static Truth test_track_record(const Condition *condition, const Facts *facts)
{
    if (facts->decided < TRACK_RECORD_MIN_DECISIONS)
        return TRUTH_UNKNOWN;
    g_autoptr(GString) share = g_string_new(facts->clean == facts->decided ? "1." : "0.");
    for (int i = 0, remainder = facts->clean % facts->decided; i < SHARE_DIGITS; i++) {
        g_string_append_c(share, (char)('0' + remainder * 10 / facts->decided));
        remainder = remainder * 10 % facts->decided;
    }
    return test_number(&condition->test, share->str);
}

static Truth test_path(const Condition *condition, const Submission *submission)
{
    const Json *value = submission_value(submission, condition->path);
    bool is_negative = json_is(value, JSON_NUMBER) && value->text[0] == '-';
    if (is_negative && g_str_equal(condition->path, "action.amount"))
        return TRUTH_UNKNOWN;
    return test_value(&condition->test, value);
}

static Truth test_condition(const Condition *condition, const Facts *facts)
{
    switch (condition->subject) {
    case SUBJECT_PATH:
        return test_path(condition, facts->subject);
    case SUBJECT_RECENT:
        return test_recent(condition, facts);
    case SUBJECT_TRACK_RECORD:
        return test_track_record(condition, facts);
    }
    return TRUTH_UNKNOWN;
}

/* Whether the rule applies. If its conditions cannot be evaluated, the rule applies only if its
 * route is `ask` or stricter, so that missing data never avoids a person's decision. */
static bool evaluate_rule(Evaluation *evaluation, RuleResult *result)
{
    result->truth = TRUTH_TRUE;
    FOR_EACH(condition, result->rule->conditions, result->rule->count) {
        Truth truth = test_condition(condition, evaluation->facts);
        if (truth < result->truth) {
            result->truth = truth;
            result->deciding_condition = condition;
        }
        if (truth == TRUTH_FALSE)
            break;
    }
    if (evaluation->rule_results)
        g_array_append_val(evaluation->rule_results, *result);
    if (result->truth != TRUTH_UNKNOWN)
        return result->truth == TRUTH_TRUE;

    const Condition *unknown = result->deciding_condition;
    bool applies = result->rule->then >= ROUTE_ASK;
    if (applies || !evaluation->policy_result.unknown) {
        /* If `recent` is unknown because the request has no value at its path, report that path. */
        bool lacks_value = unknown->recent_index && !submission_value(evaluation->facts->subject,
                                                                      unknown->recent_index->path);
        evaluation->policy_result.unknown =
            lacks_value ? unknown->recent_index->path : unknown->path;
    }
    return applies;
}

static void raise_to_minimum(ApprovalSettings *settings, const ApprovalSettings *min)
{
    settings->risk = MAX(settings->risk, min->risk);
    settings->approvals = MAX(settings->approvals, min->approvals);
}

void approval_settings_add_masks(Arena *arena, ApprovalSettings *settings,
                                 const ApprovalSettings *other)
{
    Mask *masks = ARENA_NEW(arena, Mask, settings->mask_count + other->mask_count);
    int count = 0;
    FOR_EACH(mask, settings->masks, settings->mask_count)
        masks[count++] = *mask;
    FOR_EACH(mask, other->masks, other->mask_count) {
        bool is_new = true;
        FOR_EACH(kept, masks, count)
            is_new &=
                !g_str_equal(kept->path, mask->path) || !g_strv_equal(kept->groups, mask->groups);
        if (is_new)
            masks[count++] = *mask;
    }
    settings->masks = masks;
    settings->mask_count = count;
}

void approval_settings_merge_strictest(Arena *arena, ApprovalSettings *settings,
                                       const ApprovalSettings *other)
{
    raise_to_minimum(settings, other);
    approval_settings_add_masks(arena, settings, other);
    approval_settings_limit_edits(arena, settings, other);
    settings->token_ttl = MIN(settings->token_ttl, other->token_ttl);
    settings->on_expiry = MIN(settings->on_expiry, other->on_expiry);
    if (other->expires_in && (!settings->expires_in || other->expires_in < settings->expires_in))
        settings->expires_in = other->expires_in;
    /* If the two sets have no value in common, use `other`'s. It comes from the later rule, which
     * is more certain to apply. */
    EnumSet common = settings->decide_via & other->decide_via;
    settings->decide_via = common ? common : other->decide_via;
}

static bool is_stricter(const Rule *rule, const Rule *other)
{
    if (rule->then != other->then)
        return rule->then > other->then;
    if (rule->settings.risk != other->settings.risk)
        return rule->settings.risk > other->settings.risk;
    return rule->settings.approvals > other->settings.approvals;
}

static void apply_rules(Evaluation *evaluation, const ActionPolicy *action)
{
    const Rule fallback = {.then = ROUTE_ASK, .settings = action->settings};
    const Rule *chosen = NULL;
    const char *unknown_path = NULL;
    ApprovalSettings settings = {0};

    /* Consider every rule that applies, up to the first that is definitely true. With complete
     * data, any of them might have been the match. */
    for (int i = 0; i <= action->rules.count; i++) {
        RuleResult result = {.rule = &fallback, .truth = TRUTH_TRUE};
        if (i < action->rules.count) {
            result.rule = &action->rules.rules[i];
            if (!evaluate_rule(evaluation, &result))
                continue;
        }
        /* Merge the strictest settings, so that omitting a field cannot avoid what any of these
         * rules would require. */
        if (chosen)
            approval_settings_merge_strictest(evaluation->facts->arena, &settings,
                                              &result.rule->settings);
        else
            settings = result.rule->settings;
        if (!chosen || (result.rule != &fallback && is_stricter(result.rule, chosen))) {
            chosen = result.rule;
            unknown_path =
                result.truth == TRUTH_UNKNOWN ? evaluation->policy_result.unknown : unknown_path;
        }
        if (result.truth == TRUTH_TRUE)
            break;
    }

    g_assert(chosen);
    evaluation->policy_result.route = chosen->then;
    evaluation->policy_result.rule = chosen->name;
    evaluation->policy_result.settings = settings;
    evaluation->policy_result.settings.ladder = chosen->settings.ladder;
    evaluation->policy_result.unknown =
        unknown_path ? unknown_path : evaluation->policy_result.unknown;
    evaluation->rate = chosen->rate;
}

static void apply_triggers(Evaluation *evaluation, Rules triggers)
{
    PolicyResult *policy_result = &evaluation->policy_result;
    FOR_EACH(trigger, triggers.rules, triggers.count) {
        if (!evaluate_rule(evaluation, &(RuleResult){.rule = trigger, .is_trigger = true}))
            continue;
        if (trigger->then > policy_result->route ||
            (trigger->then == policy_result->route && !policy_result->rule))
            policy_result->rule = trigger->name;
        if (trigger->then >= policy_result->route) {
            policy_result->route = trigger->then;
            policy_result->raised_by = RAISED_BY_TRIGGER;
        }
        evaluation->rate = MAX(evaluation->rate, trigger->rate);
        raise_to_minimum(&policy_result->settings, &trigger->settings);
    }
}

static RouteRaiser route_raiser(const PolicyResult *policy_result, const Facts *facts)
{
    if (facts->subject->kind != KIND_AUTHORIZE)
        return RAISED_BY_KIND;
    if (submission_has_signals(facts->subject))
        return RAISED_BY_SIGNAL;
    if (policy_result->settings.risk == RISK_HIGH)
        return RAISED_BY_RISK;
    return facts->duplicate ? RAISED_BY_DUPLICATE : RAISED_BY_NONE;
}

PolicyResult policy_evaluate(const Config *config, const Facts *facts, uint32_t draw,
                             GArray *rule_results)
{
    const Submission *subject = facts->subject;
    const ActionPolicy *action = facts->action;
    Evaluation evaluation = {
        facts,
        rule_results,
        {.duplicate = facts->duplicate, .evaluated_at = facts->as_of, .draw = draw},
        0};
    PolicyResult *policy_result = &evaluation.policy_result;

    apply_rules(&evaluation, action);
    if (!action->name && subject->kind == KIND_AUTHORIZE) {
        policy_result->route = ROUTE_ESCALATE;
        policy_result->raised_by = RAISED_BY_UNLISTED;
    }
    apply_triggers(&evaluation, config->triggers);
    policy_result->settings.risk = MAX(policy_result->settings.risk, submission_risk(subject));

    RouteRaiser raised_by = route_raiser(policy_result, facts);
    if (raised_by != RAISED_BY_NONE && policy_result->route < ROUTE_ASK) {
        policy_result->route = ROUTE_ASK;
        policy_result->raised_by = raised_by;
    }
    /* Answering a question or taking over work needs only one person. */
    if (subject->kind == KIND_CLARIFY ||
        (subject->kind == KIND_AUTHORIZE && policy_result->route == ROUTE_TAKEOVER))
        policy_result->settings.approvals = 1;

    bool is_sampled =
        policy_result->route == ROUTE_SAMPLE && draw < evaluation.rate * (G_MAXUINT32 + 1.0);
    policy_result->needs_person =
        is_sampled || (policy_result->route >= ROUTE_ASK && policy_result->route != ROUTE_DENY);
    policy_result->policy = config->digest;
    return *policy_result;
}

int policy_result_first_step(const PolicyResult *policy_result)
{
    return policy_result->route == ROUTE_ESCALATE && policy_result->settings.ladder.count > 1;
}

OnExpiry policy_result_on_expiry(const PolicyResult *policy_result, const Submission *submission)
{
    OnExpiry stated = MIN(policy_result->settings.on_expiry, submission_on_expiry(submission));
    return stated == EXPIRY_UNSTATED ? EXPIRY_REJECT : stated;
}

bool policy_result_may_approve_on_expiry(const PolicyResult *policy_result,
                                         const Submission *submission)
{
    return policy_result_on_expiry(policy_result, submission) == EXPIRY_APPROVE &&
           submission->kind == KIND_AUTHORIZE && policy_result->settings.risk == RISK_LOW &&
           policy_result->route == ROUTE_ASK && policy_result->raised_by == RAISED_BY_NONE &&
           !policy_result->unknown && !policy_result->duplicate &&
           !submission_has_signals(submission);
}
