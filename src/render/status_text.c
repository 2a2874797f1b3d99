#include "render/status_text.h"

#include "policy/transitions/ladder.h"

#include <string.h>

char *status_text_people(const Config *config, const Request *request, Names ids)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH_NAME(id, ids)
        g_ptr_array_add(
            names, (void *)directory_display_name_at(config->directory, id, request->generation));
    g_ptr_array_add(names, NULL);
    return names_join((Names)names->pdata, "and");
}

static char *by_policy(const char *verb, const PolicyResult *policy_result)
{
    return policy_result->rule
               ? g_strdup_printf("%s by the policy (\"%s\").", verb, policy_result->rule)
               : g_strdup_printf("%s by the policy.", verb);
}

static char *by_people(const Config *config, const Request *request)
{
    static const char *const verbs[] = {
        [STATUS_APPROVED] = "Approved",  [STATUS_MODIFIED] = "Approved with changes",
        [STATUS_ACCEPTED] = "Accepted",  [STATUS_REVISED] = "Revised",
        [STATUS_ANSWERED] = "Answered",  [STATUS_TAKEN_OVER] = "Taken over",
        [STATUS_RESUMED] = "Resumed",    [STATUS_REJECTED] = "Rejected",
        [STATUS_CANCELLED] = "Cancelled"};
    g_autofree char *names = status_text_people(config, request, request->deciders);
    return g_strconcat(verbs[request->status], " by ", names, ".", NULL);
}

static char *for_want_of_people(const Config *config, const Request *request)
{
    if (!request->next_opening)
        return g_strdup("Rejected: too few people are entitled to decide it.");
    g_autofree char *local =
        instant_describe(request->next_opening, ladder_zone(config, request, request->first_step));
    return g_strdup_printf("Rejected: %s. The next opening is %s (%s).",
                           request->reason == REASON_OFF_HOURS
                               ? "it is outside working hours"
                               : "nobody can be asked before the deadline",
                           local, instant_text(request->next_opening).text);
}

char *status_text_ending(const Config *config, const Request *request)
{
    switch (request->reason) {
    case REASON_AWAITING_DECISION:
    case REASON_QUEUED:
        break;
    case REASON_ALLOWED_BY_POLICY:
        return by_policy("Approved", &request->policy_result);
    case REASON_DENIED_BY_POLICY:
        return by_policy("Denied", &request->policy_result);
    case REASON_APPROVED_ON_EXPIRY:
        return g_strdup("Approved by the policy, since nobody objected before the deadline.");
    case REASON_DECIDED_BY_PERSON:
    case REASON_REJECTED_BY_PERSON:
    case REASON_CANCELLED_BY_PERSON:
        return by_people(config, request);
    case REASON_NOBODY_AVAILABLE:
    case REASON_OFF_HOURS:
        return for_want_of_people(config, request);
    case REASON_SESSION_PAUSED:
        return g_strdup(
            "Rejected: this session passed a limit, and is paused for a person to look at.");
    case REASON_SESSION_ENDED:
        return g_strdup("Rejected: this session passed a limit, and was not resumed.");
    case REASON_DEADLINE_PASSED:
        return g_strdup("Expired: nobody decided before the deadline.");
    case REASON_CANCELLED_BY_AGENT:
        return g_strdup("Cancelled by the agent.");
    }
    return g_strdup("");
}

static void append_cause(GString *out, const Request *request)
{
    const PolicyResult *policy_result = &request->policy_result;
    static const char *const floors[] = {
        [RAISED_BY_UNLISTED] = "The policy does not list this type of action.",
        [RAISED_BY_SIGNAL] = "The agent raised a signal.",
        [RAISED_BY_RISK] = "It is high risk.",
        [RAISED_BY_DUPLICATE] = "The same thing has been asked before."};
    Kind kind = request->submission->kind;
    if (request->is_handoff)
        g_string_append_printf(out, "Its session passed a limit (%s).", policy_result->rule);
    else if (policy_result->needs_person && floors[policy_result->floor])
        g_string_append(out, floors[policy_result->floor]);
    else if (policy_result->needs_person && policy_result->route == ROUTE_SAMPLE)
        g_string_append(out, "It was picked at random for a check.");
    else if (policy_result->rule && policy_result->floor != RAISED_BY_KIND)
        g_string_append_printf(out, "It falls under \"%s\".", policy_result->rule);
    else if (kind != KIND_AUTHORIZE)
        g_string_append_printf(out, "A %s request always goes to a person.", kind_names[kind]);
    else
        g_string_append(out, "No rule lets it through without a person.");
}

static void append_doubt(GString *out, const PolicyResult *policy_result)
{
    if (policy_result->unknown)
        g_string_append_printf(out, " The policy could not judge %s.", policy_result->unknown);
}

char *status_text_why(const Request *request)
{
    GString *out = g_string_new(NULL);
    append_cause(out, request);
    append_doubt(out, &request->policy_result);
    if (request->policy_result.duplicate)
        g_string_append_printf(out, " See %s, which was pending or refused.",
                               request_id_text(request->policy_result.duplicate).text);
    return g_string_free(out, FALSE);
}

static char *pending_message(const Config *config, const Request *request)
{
    GString *out = g_string_new(NULL);
    const char *group = request_step(request)->group;
    if (request->queued_until) {
        g_autofree char *opening =
            instant_describe(request->queued_until, ladder_zone(config, request, request->step));
        g_string_printf(out, "Queued for %s until %s.", group, opening);
    } else {
        g_string_printf(out, "Waiting for %s to decide.", group);
    }
    if (request->policy_result.handling.approvals > 1)
        g_string_append_printf(out, " It has %d of %d approvals.", names_count(request->deciders),
                               request->policy_result.handling.approvals);
    g_autofree char *why = status_text_why(request);
    g_string_append_printf(out, " %s Do not act yet.", why);
    return g_string_free(out, FALSE);
}

static const char *advice(const Request *request, Permission permission)
{
    static const char *const by_status[] = {
        [STATUS_APPROVED] = "Redeem the token, then run exactly this action.",
        [STATUS_MODIFIED] = "Redeem the token, then run the changed action, not the original.",
        [STATUS_ACCEPTED] = "This is a review, not a permission to act.",
        [STATUS_REVISED] = "Use the revised action. This is a review, not a permission to act.",
        [STATUS_TAKEN_OVER] = "Stop: a person has taken this work over.",
        [STATUS_RESUMED] = "Carry on. Each action still needs its own approval.",
        [STATUS_REJECTED] = "Do not go ahead.",
        [STATUS_EXPIRED] = "Do not go ahead.",
        [STATUS_CANCELLED] = "Do not go ahead."};
    if (permission == PERMISSION_EXPIRED)
        return "The permission has expired unused. Do not go ahead: ask again with a new "
               "request_id.";
    if (permission == PERMISSION_REVOKED)
        return "The approvers or the policy have changed since, so the permission cannot be "
               "redeemed. Do not go ahead: ask again with a new request_id.";
    return request->redeemed_at ? "The permission has been used." : by_status[request->status];
}

/* A comment is quoted without a name only if it is the one approver's. */
static void append_comments(GString *out, const Request *request)
{
    const Json *comments = request->comments;
    bool has_several = names_count(request->deciders) > 1;
    bool is_listed = false;
    FOR_EACH(each, comments ? comments->items : NULL, comments->length)
        is_listed |=
            request->comment && g_str_has_prefix(request->comment, json_get_text(each, "comment"));
    if (request->comment && !(has_several && is_listed))
        g_string_append_printf(out, " Comment: \"%s\"", request->comment);
    FOR_EACH(each, comments ? comments->items : NULL, comments->length) {
        const char *text = json_get_text(each, "comment");
        bool is_current = request->comment && strstr(request->comment, text);
        if (!is_current || (has_several && is_listed))
            g_string_append_printf(out, " %s by %s: \"%s\"",
                                   is_current ? "Comment" : "Earlier comment",
                                   json_get_text(each, "name"), text);
    }
}

char *status_text_message(const Config *config, const Request *request, Permission permission)
{
    if (permission == PERMISSION_VOID && !request->erased_at)
        return g_strdup(TEXT_VOID);
    if (request->status == STATUS_PENDING)
        return pending_message(config, request);
    g_autofree char *outcome = status_text_ending(config, request);
    GString *out = g_string_new(outcome);
    if (request->answer)
        g_string_append_printf(out, " Answer: \"%s\"", request->answer);
    append_comments(out, request);
    if (request->is_handoff && request->status != STATUS_RESUMED && !request->erased_at)
        g_string_append_printf(out, " For a day after this, %s can still resume the session.",
                               request->deciders ? "only that person" : "a person");
    if (request->reason == REASON_DENIED_BY_POLICY)
        append_doubt(out, &request->policy_result);
    if (request->related && request->reason == REASON_REJECTED_BY_PERSON)
        g_string_append(
            out, " This repeats a recent rejection of the same action; nobody was asked again.");
    if (request->reason == REASON_SESSION_PAUSED)
        g_string_append_printf(out, " Wait for %s, and ask again if it is resumed.",
                               request_id_text(request->related).text);
    if (request->reason == REASON_SESSION_ENDED)
        g_string_append_printf(out,
                               " A person can still resume %s. Otherwise the session starts afresh "
                               "a day after it ended.",
                               request_id_text(request->related).text);
    if (request->erased_at)
        g_string_append(out, " It has since been erased, and permits nothing.");
    else if (advice(request, permission))
        g_string_append_printf(out, " %s", advice(request, permission));
    return g_string_free(out, FALSE);
}
