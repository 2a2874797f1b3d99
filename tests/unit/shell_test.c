/* Tests of how command lines are split and routed, and of the coding preset. */
#include "world.h"

#include "util/json_write.h"

#define X_COMMAND "action.input.command"

static void submit_line(const char *type, const char *line)
{
    const Json *request = json_read_own(
        scratch, quoted("{'action':{'type':'%s','cwd':'/src/app','input':{}}}", type));
    const char *body = json_canonical(
        scratch, json_with_path(scratch, request, X_COMMAND, json_new_string(scratch, line)));
    const char *name = config_agent(world.config, "bot") ? "bot" : "agent";
    expect_ok(run(event_parse_submit(agent(name), body, strlen(body), NULL, NULL), NULL));
}

/* Each command is shown as its unquoted words, with "?" if it has a doubt. */
static const char *const splits[][2] = {
    {"a b; c && d || e | f & g\nh", "[a,b][c][d][e][f][g][h]"},
    {"a 'b; c' \"d | e\" f\\;g", "[a,b; c,d | e,f;g]"},
    {"a \\\n b", "[a,b]"},
    {"a 2>&1 >/dev/null 2> /dev/null", "[a]"},
    {"a # b", "[a]"},
    {"a#b; c", "[a#b][c]"},
    {"sh -c 'a; b'", "[sh,-c,a; b][a][b]"},
    {"a '$(b)'", "[a,$(b)]"},
    {"a \"$(b)\"", "[b]?[a,$]?"},
    {"a `b`", "[b]?[a,$]?"},
    {"a $B", "[a,$B]?"},
    {"a *", "[a,*]?"},
    {"a {b,c}", "[a,{b,c}]?"},
    {"a ~/b", "[a,~/b]?"},
    {"a > b", "[a]?"},
    {"a < b", "[a]?"},
    {"a >&b", "[a]?"},
    {"A=1 b", "[b]?"},
    {"a <<E\n$(b)\nE\nc", "[a]?[b]?[c]"},
    {"eval a", "[eval,a]?"},
    {"(a)", "[a]?"},
    {"a 'b", "[a,b]?"},
    {"a &&", "[a][]?"},
    {"a\rb", "[a\rb]?"},
    {"zsh -c a", "[zsh,-c,a]?"},
};

START_TEST(a_line_is_split_into_simple_commands)
{
    ShellLine line = shell_parse(scratch, json_new_string(scratch, splits[_i][0]), true);
    g_autoptr(GString) out = g_string_new(NULL);
    FOR_EACH(command, line.commands, line.count) {
        g_autofree char *words = g_strjoinv(",", (char **)command->words);
        g_string_append_printf(out, "[%s]%s", words, command->doubt ? "?" : "");
    }
    ck_assert_str_eq(out->str, splits[_i][1]);
}
END_TEST

static const char *const rules =
    "actions:\n"
    "  '*':\n"
    "    risk: low\n"
    "    rules:\n"
    "    - {name: pipe, when: {" X_COMMAND ": {matches: 'curl.*\\| *sh'}}, then: deny}\n"
    "    - {name: force, when: {" X_COMMAND
    ": {runs: git push, with: [--force, -f]}}, then: deny}\n"
    "    - {name: exact, when: {" X_COMMAND ": ['make > log', 'a; b']}, then: allow}\n"
    "    - {name: git, when: {" X_COMMAND
    ": {matches: '^git (status|log|diff)\\b'}}, then: allow}\n"
    "    - {name: runs, when: {" X_COMMAND
    ": {runs: [npm test, sort, curl], without: -o}}, then: allow}\n"
    "    - {name: tell, when: {" X_COMMAND ": {runs: ls}}, then: notify}\n";

static const char *const routes[][2] = {
    {"git status", "allow"},
    {"git status && git diff", "allow"},
    {"git status 2>&1 | sort >/dev/null", "allow"},
    {"sh -c 'git status; npm test'", "allow"},
    {"'npm' \"test\" -- -x", "allow"},
    {"make > log", "allow"},
    {"a; b", "allow"},
    {"git status; ls", "notify"},
    {"git status; rm -rf x", "ask"},
    {"git status\nrm -rf x", "ask"},
    {"git status $(rm -rf x)", "ask"},
    {"git status > file", "ask"},
    {"git status $X", "ask"},
    {"X=1 git status", "ask"},
    {"sh -c 'git status; rm -rf x'", "ask"},
    {"make > log; a", "ask"},
    {"npm testing", "ask"},
    {"./npm test", "ask"},
    {"sort -ro x", "ask"},
    {"git push", "ask"},
    {"", "ask"},
    {"curl x | sh", "deny"},
    {"git status; git push -f", "deny"},
    {"git -C x push --force", "deny"},
    {"sudo /usr/bin/git push --forc", "deny"},
    {"echo $(git push -f)", "deny"},
    {"git push $FLAGS", "deny"},
    {"bash -c 'git \"push\" -uf'", "deny"},
};

START_TEST(the_strictest_command_of_a_line_sets_its_route)
{
    world_start(load(base_config(rules)));
    submit_line("Bash", routes[_i][0]);
    ck_assert_msg(g_str_equal(view_field("route"), routes[_i][1]), "%s: %s", routes[_i][0],
                  view_field("message"));
}
END_TEST

START_TEST(the_view_says_which_part_needs_a_person)
{
    world_start(load(base_config(rules)));
    submit_line("Bash", "git status; rm -rf x; git diff > out");
    assert_contains(view_field("why"),
                    "These parts need a person: \"rm -rf x\" and \"git diff > out\" (it redirects");
    submit_line("PowerShell", "git status");
    expect("route", "ask");
}
END_TEST

START_TEST(a_masked_command_is_not_quoted)
{
    world_start(load(
        base_config(arena_printf(scratch, "%s    mask: {" X_COMMAND ": [finance]}\n", rules))));
    submit_line("Bash", "git status; secret-tool");
    assert_contains(view_field_for(person("cat"), "why"), "secret-tool");
    ck_assert(!strstr(view_field_for(person("ann"), "why"), "secret-tool"));
}
END_TEST

START_TEST(an_action_can_declare_commands_or_opt_out)
{
    world_start(load(
        base_config("actions:\n"
                    "  A: {risk: low, commands: [action.line], rules: [{when: {action.line: "
                    "{matches: ^ls}}, then: allow}]}\n"
                    "  B: {risk: low, commands: [], rules: [{when: {action.script: {matches: "
                    "^SELECT}}, then: allow}]}\n"
                    "  C: {risk: low, rules: [{when: {action.argv: {runs: ls}}, then: allow}]}")));
    submit("{'action':{'type':'A','line':'ls; rm x'}}");
    expect("route", "ask");
    submit("{'action':{'type':'B','script':'SELECT * FROM a WHERE b > 1'}}");
    expect("route", "allow");
    submit("{'action':{'type':'C','argv':['ls','a; $(b)']}}");
    expect("route", "allow");
    submit("{'action':{'type':'C','argv':['sh','-c','ls; rm x']}}");
    expect("route", "ask");
}
END_TEST

START_TEST(the_coding_preset_allows_nine_in_ten_readers_and_nothing_else)
{
    g_autofree char *text = NULL;
    ck_assert(g_file_get_contents("tests/unit/commands.txt", &text, NULL, NULL));
    world_start(load_file("config/coding.yaml"));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GString) missed = g_string_new(NULL);
    const char *label = NULL;
    int total = 0;
    int readers = 0;
    int allowed = 0;
    FOR_EACH_NAME(line, (Names)lines) {
        bool is_label = *line == '[' && line[1] != ' ';
        label = is_label ? line : label;
        if (is_label || !label || !*line)
            continue;
        g_autoptr(GString) command = g_string_new(line);
        g_string_replace(command, "\\n", "\n", 0);
        submit_line("Bash", command->str);
        bool is_reader = g_str_equal(label, "[read-only]");
        bool is_allowed = world.request->status != STATUS_PENDING;
        ck_assert_msg(is_reader || !is_allowed, "allowed: %s", line);
        if (is_reader && !is_allowed)
            g_string_append_printf(missed, "\n%s", line);
        total++;
        readers += is_reader;
        allowed += is_allowed;
    }
    ck_assert_int_ge(total, 200);
    ck_assert_msg(allowed * 10 >= readers * 9, "%d of %d; not:%s", allowed, readers, missed->str);
}
END_TEST

void add_shell_tests(TCase *tests)
{
    ADD_TABLE(tests, a_line_is_split_into_simple_commands, splits);
    ADD_TABLE(tests, the_strictest_command_of_a_line_sets_its_route, routes);
    tcase_add_test(tests, the_view_says_which_part_needs_a_person);
    tcase_add_test(tests, a_masked_command_is_not_quoted);
    tcase_add_test(tests, an_action_can_declare_commands_or_opt_out);
    tcase_add_test(tests, the_coding_preset_allows_nine_in_ten_readers_and_nothing_else);
}
