/* `okayd replay`: evaluates past requests under another policy, and prints the differences. */
#include "cli/store_command.h"

#include "audit/replay.h"
#include "audit/report.h"
#include "audit/stats_format.h"
#include "config/load.h"
#include "console/print.h"
#include "util/json_write.h"

#include <stdio.h>

enum { MAX_WARNINGS_SHOWN = 50, MAX_CHANGES_SHOWN = 50 };

static const int warning_widths[] = {0, 17, 20, 30, 0};
static const int change_widths[] = {0, -9, 20, 34, 17, 0};

static const char *describe_outcome(Arena *arena, const Request *request)
{
    return arena_printf(arena, "%s%s", outcome_names[request_outcome(request)],
                        request->incident_at ? ", incident" : "");
}

static void print_warning(const Request *request, const PolicyResult *policy_result, void *data)
{
    const Replay *replay = data;
    g_autoptr(Arena) arena = arena_new();
    store_command_clear_progress();
    if (replay->warnings == 1) {
        puts("It would let these through, which a person refused or changed, or which led to an "
             "incident:");
        print_row(NAMES("", "ID", "TYPE", "WHAT HAPPENED", "NEW ROUTE"), warning_widths);
    }
    if (replay->warnings <= MAX_WARNINGS_SHOWN)
        print_row(NAMES("", request_id_text(request->id).text, request->submission->type,
                        describe_outcome(arena, request),
                        policy_result->route <= ROUTE_SAMPLE
                            ? arena_printf(arena, "%s (%s)", route_names[policy_result->route],
                                           policy_result->rule)
                            : arena_printf(arena, "%s, with approvals: %d",
                                           route_names[policy_result->route],
                                           policy_result->settings.approvals)),
                  warning_widths);
}

/* Prints each warning on its own line as soon as it is found, so that memory use does not grow with
 * their number. */
static void print_warning_json(const Request *request, const PolicyResult *policy_result,
                               void *data)
{
    g_autoptr(GString) out = g_string_new(NULL);
    json_open_object(out, NULL);
    request_id_put(out, "id", request->id);
    json_put_text(out, "type", request->submission->type);
    json_put_text(out, "agent_id", request->agent);
    json_put_text(out, "outcome", outcome_names[request_outcome(request)]);
    json_put_bool(out, "incident", request->incident_at);
    json_put_text(out, "route", route_names[policy_result->route]);
    json_put_text(out, "rule", policy_result->rule);
    json_put_int(out, "approvals", replayed_routing(policy_result, request->submission).approvals);
    json_close_object(out);
    store_command_clear_progress();
    fputs(((const Replay *)data)->warnings == 1 ? "{\"would_allow\":[\n" : ",", stdout);
    print_json(out->str);
}

static void put_routing(GString *out, const char *key, ReplayedRouting routing)
{
    json_open_object(out, key);
    json_put_text(out, "route", route_names[routing.route]);
    json_put_text(out, "fate", replayed_outcome_names[routing.outcome]);
    json_put_int(out, "approvals", routing.approvals);
    json_put_bool(out, "approves_on_expiry", routing.approves_on_expiry);
    json_close_object(out);
}

static void print_result_json(const Replay *replay, Duration review_time)
{
    g_autoptr(GString) out = g_string_new(replay->warnings ? "]" : "{\"would_allow\":[]");
    json_put_int(out, "replayed", replay->replayed);
    json_put_int(out, "erased", replay->erased);
    json_put_int(out, "changed", replay->changed);
    json_open_array(out, "changes");
    for (guint i = 0; i < replay->changes->len; i++) {
        const Change *change = replay->changes->pdata[i];
        json_open_object(out, NULL);
        json_put_text(out, "type", change->type);
        put_routing(out, "was", change->was);
        put_routing(out, "would_be", change->would_be);
        json_put_text(out, "rule", change->rule);
        json_put_int(out, "count", change->count);
        request_id_put(out, "example", change->example);
        json_close_object(out);
    }
    json_close_array(out);
    json_put_int(out, "reviews", replay->reviews);
    json_put_int(out, "reviews_saved", replay->reviews_saved);
    json_put_int(out, "reviews_added", replay->reviews_added);
    json_put_ratio(out, "hours_saved", replay->reviews_saved * review_time, HOUR, 2);
    json_put_ratio(out, "hours_added", replay->reviews_added * review_time, HOUR, 2);
    json_close_object(out);
    print_json(out->str);
}

static const char *describe_routing(Arena *arena, ReplayedRouting routing)
{
    return arena_printf(arena, "%s%s%s%s", route_names[routing.route],
                        routing.route != ROUTE_SAMPLE       ? ""
                        : routing.outcome == REPLAYED_ASKED ? " (asked)"
                                                            : " (allowed)",
                        routing.approvals > 1 ? arena_printf(arena, " %d people", routing.approvals)
                                              : "",
                        routing.approves_on_expiry ? ", approved on expiry" : "");
}

static void print_changes(Arena *arena, const GPtrArray *changes)
{
    if (changes->len)
        print_row(NAMES("", "REQUESTS", "TYPE", "ROUTE", "FOR EXAMPLE", "NEW RULE"), change_widths);
    for (guint i = 0; i < MIN(changes->len, MAX_CHANGES_SHOWN); i++) {
        const Change *change = changes->pdata[i];
        print_row(NAMES("", count_text(arena, change->count), change->type,
                        arena_printf(arena, "%s -> %s", describe_routing(arena, change->was),
                                     describe_routing(arena, change->would_be)),
                        request_id_text(change->example).text, change->rule ? change->rule : "-"),
                  change_widths);
    }
    if (changes->len > MAX_CHANGES_SHOWN)
        print_line("  And %u more kinds of change, which --json lists.",
                   changes->len - MAX_CHANGES_SHOWN);
}

static void print_result(Arena *arena, const Replay *replay, Duration review_time)
{
    if (!replay->warnings)
        puts("It would let nothing through that a person refused or changed, or that led to an "
             "incident.");
    if (replay->warnings > MAX_WARNINGS_SHOWN)
        print_line("  And %s more, which --json lists.",
                   count_text(arena, replay->warnings - MAX_WARNINGS_SHOWN));
    printf("\n%s of %s requests would be routed differently.\n", count_text(arena, replay->changed),
           count_text(arena, replay->replayed));
    print_changes(arena, replay->changes);
    if (replay->erased)
        print_line("%s more were erased, and could not be replayed.",
                   count_text(arena, replay->erased));
    int64_t net = replay->reviews_saved - replay->reviews_added;
    printf("\nOf %s reviews, it would save %s and add %s: %.1f hours %s, at %s each.\n",
           count_text(arena, replay->reviews), count_text(arena, replay->reviews_saved),
           count_text(arena, replay->reviews_added),
           (double)(ABS(net) * review_time) / (double)HOUR, net < 0 ? "more" : "saved",
           arena_take(arena, duration_describe(review_time)));
}

static Exit run(Invocation *cli)
{
    StoreCommand command = {cli, .filters = NAMES(REPORT_FILTERS)};
    cli_takes_json(cli);
    if (!store_command_open(&command, 1, 1))
        return EXIT_ERROR;
    g_autoptr(GError) error = NULL;
    g_autoptr(ConfigRef) policy = config_load(cli->words[0], WITHOUT_SECRETS, &error);
    Duration review_time;
    if (!policy || !report_review_time(&command.query, &review_time, &error))
        return cli_fail("%s", error->message);
    Db *db = store_command_connect(&command, DB_READ);
    if (!db)
        return EXIT_ERROR;
    Replay replay = {cli->json ? print_warning_json : print_warning, &replay,
                     .progress = store_command_progress("Replaying")};
    db_begin(db, DB_READ);
    replay_run(&replay, &command.query, policy, db, &error);
    if (!store_command_end(db, error))
        return EXIT_ERROR;
    if (cli->json)
        print_result_json(&replay, review_time);
    else
        print_result(cli->arena, &replay, review_time);
    return replay.warnings ? EXIT_REFUSED : EXIT_YES;
}

const CliCommand replay_command = {
    "replay", "NEW.yaml", "Show what another policy would have done with the recorded requests.",
    "-c names the configuration whose store is read. Nothing is changed.\n\n"
    "Example:\n"
    "  okayd replay looser.yaml -c okayd.yaml --since 90d\n\n"
    "Exit: 0 no warnings; 1 it would let through something that a person refused or changed, or\n"
    "that led to an incident; 2 error.",
    run};
