#include "cli/commands/explain_print.h"

#include "console/print.h"
#include "policy/status_text.h"
#include "render/view.h"
#include "util/json_write.h"

#include <stdio.h>

enum { MAX_VALUE_LENGTH = 60 };

static const char *const results[] = {
    [TRUTH_FALSE] = "no", [TRUTH_UNKNOWN] = "unknown", [TRUTH_TRUE] = "yes"};

static void describe_subject(GString *out, const RuleResult *rule_result,
                             const Submission *submission)
{
    g_autoptr(Arena) arena = arena_new();
    const Condition *condition = rule_result->deciding_condition;
    const RecentIndex *index = condition->recent_index;
    const char *path =
        !index ? condition->path
        : index->path && (!index->sum_path || !submission_value(submission, index->path))
            ? index->path
            : index->sum_path;
    const Json *value = submission_value(submission, path);
    bool is_part = value && rule_result->command && g_strcmp0(path, rule_result->command_path) == 0;
    g_autofree char *shown = text_shorten(
        json_canonical(arena,
                       is_part ? json_new_string(arena, rule_result->command->source) : value),
        MAX_VALUE_LENGTH);
    if (condition->subject == SUBJECT_TRACK_RECORD)
        g_string_append_printf(out, "track_record needs %d decided requests, and has none",
                               TRACK_RECORD_MIN_DECISIONS);
    else if (!value)
        g_string_append_printf(out, "%s is missing", path);
    else if (index && index->sum_path)
        g_string_append_printf(out, "the sum of %s is %s", path, shown);
    else if (index)
        g_string_append_printf(out, "0 recent requests have this %s", path);
    else
        g_string_append_printf(out, "%s %s %s", path, is_part ? "has" : "is", shown);
}

/* Explains why a rule was false or unknown. Returns NULL for a rule that matched. */
static char *describe_failure(const RuleResult *rule_result, const Submission *submission)
{
    if (!rule_result->deciding_condition)
        return rule_result->truth == TRUTH_FALSE
                   ? g_strdup_printf("it cannot allow this, because %s",
                                     shell_doubt_text(rule_result->command->doubt))
                   : NULL;
    GString *out = g_string_new(NULL);
    describe_subject(out, rule_result, submission);
    g_string_append(out, "; the test is ");
    g_autoptr(GString) test = g_string_new(NULL);
    test_describe(test, &rule_result->deciding_condition->test);
    g_autofree char *shortened = text_shorten(test->str, MAX_VALUE_LENGTH);
    g_string_append(out, shortened);
    if (rule_result->truth == TRUTH_UNKNOWN)
        g_string_append(out, rule_result->rule->then >= ROUTE_ASK ? ". In doubt, it holds"
                                                                  : ". In doubt, it is skipped");
    return g_string_free(out, FALSE);
}

static void print_rule_results(const Forecast *forecast, bool of_triggers, const char *heading)
{
    int width = 0;
    FOR_EACH(rule_result, &g_array_index(forecast->trace.rules, RuleResult, 0),
             forecast->trace.rules->len)
        width = MAX(width, (int)g_utf8_strlen(rule_result->rule->name, -1));
    FOR_EACH(rule_result, &g_array_index(forecast->trace.rules, RuleResult, 0),
             forecast->trace.rules->len) {
        if (rule_result->is_trigger != of_triggers)
            continue;
        if (heading) {
            putchar('\n');
            print_line("%s", (const char *)g_steal_pointer(&heading));
        }
        g_autofree char *failure = describe_failure(rule_result, forecast->submitted->submission);
        print_line(
            "  %-7s  %s%*s  %s%s", results[rule_result->truth], rule_result->rule->name,
            width - (int)g_utf8_strlen(rule_result->rule->name, -1), "",
            failure ? "" : "then: ", failure ? failure : route_names[rule_result->rule->then]);
    }
}

static void print_commands(const GArray *commands)
{
    const CommandRouting *first = &g_array_index(commands, CommandRouting, 0);
    if (!commands->len || (commands->len == 1 && !first->command->doubt))
        return;
    puts("\nParts of the command");
    FOR_EACH(routing, first, commands->len) {
        const ShellCommand *command = routing->command;
        const char *doubt = command ? shell_doubt_text(command->doubt) : NULL;
        g_autofree char *text =
            text_shorten(command ? command->source : "the line as a whole", MAX_VALUE_LENGTH);
        print_line("  %-8s  %s  (%s%s%s)", route_names[routing->rule->then], text,
                   routing->rule->name ? routing->rule->name : "no rule", doubt ? "; " : "",
                   doubt ? doubt : "");
    }
}

static void put_commands(GString *out, const GArray *commands)
{
    json_open_array(out, "commands");
    FOR_EACH(routing, &g_array_index(commands, CommandRouting, 0), commands->len) {
        json_open_object(out, NULL);
        json_put_text(out, "command", routing->command ? routing->command->source : NULL);
        json_put_text(out, "route", route_names[routing->rule->then]);
        json_put_text(out, "rule", routing->rule->name);
        json_put_text(out, "doubt",
                      routing->command ? shell_doubt_text(routing->command->doubt) : NULL);
        json_close_object(out);
    }
    json_close_array(out);
}

static bool is_final_status(const TimelineEntry *entry)
{
    return names_contain(status_names, entry->event);
}

static char *describe_entry(const Config *config, const TimelineEntry *entry, GTimeZone *zone)
{
    const Request *request = entry->request;
    if (is_final_status(entry))
        return status_text_outcome(config, request);
    GString *out = g_string_new(NULL);
    g_string_printf(out, "step %d, %s", request->step + 1, request_step(request)->group);
    if (!entry->people) {
        bool is_queued = g_str_equal(entry->event, "queued");
        g_autofree char *until =
            instant_describe(is_queued ? request->queued_until : request->expires_at, zone);
        g_string_append_printf(out, ", until %s", until);
        return g_string_free(out, FALSE);
    }
    g_autofree char *people = status_text_people(config, entry->request, entry->people);
    g_autofree char *via = names_join(entry->via, "and");
    g_string_append_printf(out, ": %s, %s%s", people, *via ? "by " : "in the inbox only", via);
    return g_string_free(out, FALSE);
}

static void print_policy_result(const Config *config, const Request *request, GTimeZone *zone)
{
    g_autoptr(Arena) arena = arena_new();
    const PolicyResult *policy_result = &request->policy_result;
    g_autofree char *why = policy_result->needs_person ? status_text_route_reason(request)
                                                       : status_text_outcome(config, request);
    print_line("Route: %s. %s", route_names[policy_result->route], why);
    print_field("risk", risk_names[policy_result->settings.risk]);
    if (request->status != STATUS_PENDING)
        return;
    g_autofree char *expires = instant_describe(request->expires_at, zone);
    print_field("urgency", urgency_names[request_urgency(request, request->created_at)]);
    print_field("ladder", request_ladder(request)->name);
    print_field("approvals", arena_printf(arena, "%d", policy_result->settings.approvals));
    print_field("expires", expires);
    if (policy_result->grant_rules)
        print_field("grant up to",
                    arena_take(arena, duration_describe(policy_result->settings.max_grant)));
    if (policy_result->route == ROUTE_SAMPLE)
        print_field("sampled", "Shown as if picked. Otherwise it is approved at once.");
}

void explanation_print(const Config *config, const Forecast *forecast, GTimeZone *zone)
{
    const Request *request = forecast->submitted;
    const ActionPolicy *action = config_action(config, request->submission->folded_type);
    g_autofree char *heading = g_strconcat("Rules of ", action->name, NULL);
    print_policy_result(config, request, zone);
    print_commands(forecast->trace.commands);
    print_rule_results(forecast, false, heading);
    print_rule_results(forecast, true, "Triggers");

    puts(request->status == STATUS_PENDING ? "\nIf nobody answers" : "\nTimeline");
    FOR_EACH(entry, &g_array_index(forecast->timeline, TimelineEntry, 0), forecast->timeline->len) {
        g_autofree char *at = instant_describe(entry->at, zone);
        g_autofree char *what = describe_entry(config, entry, zone);
        print_line("  %-25s  %-8s  %s", at, entry->event, what);
    }
}

static void put_timeline(GString *out, const GArray *timeline)
{
    json_open_array(out, "timeline");
    FOR_EACH(entry, &g_array_index(timeline, TimelineEntry, 0), timeline->len) {
        json_open_object(out, NULL);
        json_put_instant(out, "at", entry->at);
        json_put_text(out, "event", entry->event);
        view_put_step(out, entry->request);
        json_put_strings(out, "via", entry->via);
        json_put_strings(out, "people", entry->people);
        json_close_object(out);
    }
    json_close_array(out);
}

static void put_rule_results(GString *out, const Forecast *forecast)
{
    json_open_array(out, "rules");
    FOR_EACH(rule_result, &g_array_index(forecast->trace.rules, RuleResult, 0),
             forecast->trace.rules->len) {
        g_autofree char *failure = describe_failure(rule_result, forecast->submitted->submission);
        json_open_object(out, NULL);
        json_put_text(out, "name", rule_result->rule->name);
        json_put_bool(out, "trigger", rule_result->is_trigger);
        json_put_text(out, "then", route_names[rule_result->rule->then]);
        json_put_text(out, "holds", results[rule_result->truth]);
        json_put_text(out, "because", failure);
        json_close_object(out);
    }
    json_close_array(out);
}

void explanation_print_json(const Config *config, const Forecast *forecast)
{
    const Request *request = forecast->submitted;
    g_autoptr(GString) out = g_string_new(NULL);
    json_open_object(out, NULL);
    json_put_text(out, "status", status_names[request->status]);
    view_put_status(out, config, request, request->created_at);
    json_put_text(out, "action_hash", request->submission->action_hash);
    json_put_text(out, "ladder", request_ladder(request)->name);
    json_put_int(out, "approvals", request->policy_result.settings.approvals);
    put_commands(out, forecast->trace.commands);
    put_rule_results(out, forecast);
    put_timeline(out, forecast->timeline);
    json_close_object(out);
    print_json(out->str);
}
