#include "policy/rules.h"

#include "policy/transitions/edit_rules.h"

#include <string.h>

enum { SHARE_DIGITS = 30 };

typedef struct {
    const Facts *facts;
    GArray *trials;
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
        Truth exactly = test_count(&condition->test, fact->exact_count);
        return exactly == test_count(&condition->test, fact->loose_count) ? exactly : TRUTH_UNKNOWN;
    }
    return TRUTH_UNKNOWN;
}

/* By long division, so that 49 of 50 is exactly 0.98. */
static Truth test_track_record(const Condition *condition, const Facts *facts)
{
    if (facts->decided < TRACK_RECORD_MIN_DECISIONS)
        return TRUTH_UNKNOWN;
    g_autoptr(GString) share = g_string_new(facts->clean == facts->decided ? "1." : "0.");
    for (int i = 0, rest = facts->clean % facts->decided; i < SHARE_DIGITS; i++) {
        g_string_append_c(share, (char)('0' + rest * 10 / facts->decided));
        rest = rest * 10 % facts->decided;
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

/* Whether the rule holds. One that cannot be judged does, unless it would spare a person. */
static bool try_rule(Evaluation *judge, RuleResult *trial)
{
    trial->truth = TRUTH_TRUE;
    FOR_EACH(condition, trial->rule->conditions, trial->rule->count) {
        Truth truth = test_condition(condition, judge->facts);
        if (truth < trial->truth) {
            trial->truth = truth;
            trial->because = condition;
        }
        if (truth == TRUTH_FALSE)
            break;
    }
    if (judge->trials)
        g_array_append_val(judge->trials, *trial);
    if (trial->truth != TRUTH_UNKNOWN)
        return trial->truth == TRUTH_TRUE;

    const Condition *unknown = trial->because;
    bool connection_counts = trial->rule->then >= ROUTE_ASK;
    if (connection_counts || !judge->policy_result.unknown) {
        /* With nothing at its path, `recent` has nothing to compare. */
        bool lacks_value = unknown->recent_index &&
                           !submission_value(judge->facts->subject, unknown->recent_index->path);
        judge->policy_result.unknown = lacks_value ? unknown->recent_index->path : unknown->path;
    }
    return connection_counts;
}

static void demand_at_least(ApprovalSettings *settings, const ApprovalSettings *min)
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
    demand_at_least(settings, other);
    approval_settings_add_masks(arena, settings, other);
    approval_settings_limit_edits(arena, settings, other);
    settings->token_ttl = MIN(settings->token_ttl, other->token_ttl);
    settings->on_expiry = MIN(settings->on_expiry, other->on_expiry);
    if (other->expires_in && (!settings->expires_in || other->expires_in < settings->expires_in))
        settings->expires_in = other->expires_in;
    /* With no way in common, the later rule's stand: it is the one that is surer. */
    EnumSet common = settings->decide_via & other->decide_via;
    settings->decide_via = common ? common : other->decide_via;
}

static bool is_stricter(const Rule *rule, const Rule *than)
{
    if (rule->then != than->then)
        return rule->then > than->then;
    if (rule->settings.risk != than->settings.risk)
        return rule->settings.risk > than->settings.risk;
    return rule->settings.approvals > than->settings.approvals;
}

static void apply_rules(Evaluation *judge, const ActionPolicy *action)
{
    const Rule otherwise = {.then = ROUTE_ASK, .settings = action->settings};
    const Rule *chosen = NULL;
    const char *doubt = NULL;
    ApprovalSettings settings = {0};

    /* Any rule that holds, up to the first that is surely true, may be the one that was meant. */
    for (int i = 0; i <= action->rules.count; i++) {
        RuleResult trial = {.rule = &otherwise, .truth = TRUTH_TRUE};
        if (i < action->rules.count) {
            trial.rule = &action->rules.rules[i];
            if (!try_rule(judge, &trial))
                continue;
        }
        /* Leaving a field out must not escape what any of them would demand. */
        if (chosen)
            approval_settings_merge_strictest(judge->facts->arena, &settings,
                                              &trial.rule->settings);
        else
            settings = trial.rule->settings;
        if (!chosen || (trial.rule != &otherwise && is_stricter(trial.rule, chosen))) {
            chosen = trial.rule;
            doubt = trial.truth == TRUTH_UNKNOWN ? judge->policy_result.unknown : doubt;
        }
        if (trial.truth == TRUTH_TRUE)
            break;
    }

    g_assert(chosen);
    judge->policy_result.route = chosen->then;
    judge->policy_result.rule = chosen->name;
    judge->policy_result.settings = settings;
    judge->policy_result.settings.ladder = chosen->settings.ladder;
    judge->policy_result.unknown = doubt ? doubt : judge->policy_result.unknown;
    judge->rate = chosen->rate;
}

static void apply_triggers(Evaluation *judge, Rules triggers)
{
    PolicyResult *policy_result = &judge->policy_result;
    FOR_EACH(trigger, triggers.rules, triggers.count) {
        if (!try_rule(judge, &(RuleResult){.rule = trigger, .is_trigger = true}))
            continue;
        if (trigger->then > policy_result->route ||
            (trigger->then == policy_result->route && !policy_result->rule))
            policy_result->rule = trigger->name;
        if (trigger->then >= policy_result->route) {
            policy_result->route = trigger->then;
            policy_result->raised_by = RAISED_BY_TRIGGER;
        }
        judge->rate = MAX(judge->rate, trigger->rate);
        demand_at_least(&policy_result->settings, &trigger->settings);
    }
}

static RouteRaiser floor_under(const PolicyResult *policy_result, const Facts *facts)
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
                             GArray *trials)
{
    const Submission *subject = facts->subject;
    const ActionPolicy *action = facts->action;
    Evaluation judge = {
        facts, trials, {.duplicate = facts->duplicate, .judged_at = facts->as_of, .draw = draw}, 0};
    PolicyResult *policy_result = &judge.policy_result;

    apply_rules(&judge, action);
    if (!action->name && subject->kind == KIND_AUTHORIZE) {
        policy_result->route = ROUTE_ESCALATE;
        policy_result->raised_by = RAISED_BY_UNLISTED;
    }
    apply_triggers(&judge, config->triggers);
    policy_result->settings.risk = MAX(policy_result->settings.risk, submission_risk(subject));

    RouteRaiser raised_by = floor_under(policy_result, facts);
    if (raised_by != RAISED_BY_NONE && policy_result->route < ROUTE_ASK) {
        policy_result->route = ROUTE_ASK;
        policy_result->raised_by = raised_by;
    }
    /* One person answers a question or takes work over. */
    if (subject->kind == KIND_CLARIFY ||
        (subject->kind == KIND_AUTHORIZE && policy_result->route == ROUTE_TAKEOVER))
        policy_result->settings.approvals = 1;

    bool is_sampled =
        policy_result->route == ROUTE_SAMPLE && draw < judge.rate * (G_MAXUINT32 + 1.0);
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
