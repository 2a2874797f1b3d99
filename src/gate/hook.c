/* The host runs the tool when a hook fails or overruns. So this ends in a decision on standard
 * output, or with exit code 2, which also blocks; and it ends before the host's limit. */
#include "console/api_client.h"
#include "gate/gate.h"

#include "console/print.h"
#include "util/json_write.h"

#include <poll.h>
#include <unistd.h>

#define DEFAULT_TIMEOUT (9 * MINUTE) /* The host's default limit is ten. */
#define MARGIN (30 * SECOND)
#define BEFORE "PreToolUse"
#define AFTER "PostToolUse"
#define AFTER_FAILURE "PostToolUseFailure"
enum { MAX_REASON_LENGTH = 4000, MAX_HAND_OFFS = 10 };

static Exit print_settings(const ApiClient *api, Duration timeout)
{
    Invocation *cli = api->cli;
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *config =
        cli->config_file ? g_canonicalize_filename(cli->config_file, NULL) : NULL;
    g_autoptr(GString) out = g_string_new(NULL);
    json_open_object(out, NULL);
    json_open_object(out, "hooks");
    FOR_EACH_NAME(event, NAMES(BEFORE, AFTER, AFTER_FAILURE)) {
        json_open_array(out, event);
        json_open_object(out, NULL);
        json_put_text(out, "matcher", "Bash|Write|Edit|NotebookEdit|mcp__.*");
        json_open_array(out, "hooks");
        json_open_object(out, NULL);
        json_put_text(out, "type", "command");
        /* One line for a shell, which every version of the host reads. Any failure then blocks. */
        json_put_text(
            out, "command",
            arena_printf(cli->arena, "%s hook claude-code --timeout %ds%s%s%s%s || exit 2",
                         cli_quote(cli, program ? program : "okayd"), (int)(timeout / SECOND),
                         config ? " -c " : "", config ? cli_quote(cli, config) : "",
                         api->agent ? " --agent " : "",
                         api->agent ? cli_quote(cli, api->agent) : ""));
        json_put_int(out, "timeout", (timeout + MARGIN) / SECOND);
        if (g_str_equal(event, BEFORE))
            json_put_text(out, "onFailure", "block");
        for (int level = 0; level < 2; level++) {
            json_close_object(out);
            json_close_array(out);
        }
    }
    json_close_object(out);
    json_close_object(out);
    print_json(out->str);
    return EXIT_YES;
}

static Exit print_decision(const char *decision, const char *reason, const Json *input)
{
    g_autofree char *brief = text_shorten(reason, MAX_REASON_LENGTH);
    g_autoptr(GString) out = g_string_new(NULL);
    json_open_object(out, NULL);
    json_open_object(out, "hookSpecificOutput");
    json_put_text(out, "hookEventName", BEFORE);
    json_put_text(out, "permissionDecision", decision);
    json_put_text(out, "permissionDecisionReason", brief);
    if (input) {
        json_put(out, "updatedInput", input);
        json_put_text(out, "additionalContext", brief);
    }
    json_close_object(out);
    json_close_object(out);
    print_json(out->str);
    return EXIT_YES;
}

static const Json *request_for(Arena *arena, const Json *call, Duration timeout)
{
    g_autoptr(GString) out = g_string_new(NULL);
    json_open_object(out, NULL);
    json_open_object(out, "action");
    json_put(out, "type", json_get(call, "tool_name"));
    json_put(out, "input", json_get(call, "tool_input"));
    json_put(out, "cwd", json_get(call, "cwd"));
    json_close_object(out);
    json_put(out, "session_id", json_get(call, "session_id"));
    json_put_int(out, "expires_in", MAX(timeout / SECOND, 1));
    json_close_object(out);
    return json_reread(arena, out);
}

static bool host_has_left(void *unused)
{
    /* With no events asked for, this finds only that nobody reads the answer any more. */
    return gate_was_signalled(unused) || poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, 0) > 0;
}

static Exit before_tool(const ApiClient *api, const Json *call, Duration timeout)
{
    Arena *arena = api->cli->arena;
    const Json *request = request_for(arena, call, timeout);
    if (!request || !json_get_text(call, "tool_name") ||
        !json_is(json_get(call, "tool_input"), JSON_OBJECT))
        return cli_fail("The hook's input needs a tool_name and a tool_input.");

    gate_catch_signals();
    Gate gate = {api->client,
                 request,
                 "input",
                 json_get_text(call, "tool_use_id"),
                 .timeout = timeout,
                 .caller_has_left = host_has_left};
    GateResult passage = gate_pass(&gate, arena);
    const Json *input = json_get(passage.action, "input");
    if (!passage.action)
        return print_decision(
            "deny", arena_printf(arena, "okayd did not approve this. %s", passage.message), NULL);
    if (!json_is(input, JSON_OBJECT))
        return print_decision("deny", "It was approved with an input that is not an object.", NULL);
    /* With no output, the host's own prompts stay in place. */
    return passage.by_person
               ? print_decision("allow", passage.message, passage.is_edited ? input : NULL)
               : EXIT_YES;
}

/* The tool has run, so nothing that goes wrong here is the model's concern. */
static Exit after_tool(ApiClient *api, const Json *call, bool has_succeeded)
{
    Arena *arena = api->cli->arena;
    const char *use = json_get_text(call, "tool_use_id");
    okayd_set_patience(api->client, 2);
    for (int hand_offs = 0; use && hand_offs < MAX_HAND_OFFS; hand_offs++) {
        g_autofree char *escaped =
            g_uri_escape_string(gate_request_id(arena, use, hand_offs), NULL, FALSE);
        const okayd_reply *found = api_client_keep(
            api, okayd_list(api->client, arena_printf(arena, "request_id=%s", escaped)));
        const Json *view = json_find(api_client_json(api, found), "requests.0");
        if (!json_get_text(view, "id"))
            break;
        if (json_get(view, "redeemed_at")) {
            gate_report(api->client, json_get_text(view, "id"), has_succeeded, NULL, 0);
            break;
        }
    }
    return EXIT_YES;
}

static Exit run(Invocation *cli)
{
    ApiClient api = {cli, .acting = AS_AGENT, .is_gate = true};
    const char *timeout_text = NULL;
    gboolean wants_settings = false;
    cli_text(cli, "timeout", &timeout_text, "DURATION",
             "Deny after this long (9m). Keep it below the host's limit");
    cli_flag(cli, "settings", &wants_settings, "Print what to paste into .claude/settings.json");
    if (!api_client_open(&api, 1, 1))
        return EXIT_ERROR;
    Duration timeout = DEFAULT_TIMEOUT;
    if (keyword_find(NAMES("claude_code"), cli->words[0]) < 0)
        return cli_fail("The only host so far is claude-code.");
    if (!gate_read_timeout(timeout_text, &timeout))
        return EXIT_ERROR;
    if (wants_settings)
        return print_settings(&api, timeout);

    okayd_observe(api.client, NULL, NULL);
    const Json *call = cli_read_json(cli, "-");
    const char *event = json_get_text(call, "hook_event_name");
    if (g_strcmp0(event, BEFORE) == 0)
        return before_tool(&api, call, timeout);
    if (event && names_contain(NAMES(AFTER, AFTER_FAILURE), event))
        return after_tool(&api, call, g_str_equal(event, AFTER));
    return call ? cli_fail("This hook is for " BEFORE ", " AFTER " and " AFTER_FAILURE ".")
                : EXIT_ERROR;
}

const CliCommand hook_command = {"hook", "claude-code", "Gate a coding agent's tools, as its hook.",
                                 "Example:\n"
                                 "  okayd hook claude-code --settings",
                                 run};
