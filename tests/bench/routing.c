/* Times the policy on a line of ten commands and an action with 200 rules. `make bench-policy` runs
 * it. */
#include "config/load.h"
#include "policy/rules.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RULES = 200, COMMANDS = 10, ROUNDS = 21, RUNS_PER_ROUND = 500 };

/* Half of the rules use `runs` and half `matches`, and every fourth one denies. */
static const Config *large_config(void)
{
    g_autoptr(GString) yaml =
        g_string_new("agents: {a: {key: key-of-the-agent-0123456789}}\npeople: {p: {}}\n"
                     "groups: {g: {people: [p]}}\nladders: {default: {steps: [{group: g}]}}\n"
                     "actions:\n  Bash:\n    risk: low\n    rules:\n");
    for (int i = 0; i < RULES; i++)
        g_string_append_printf(
            yaml, "    - {then: %s, when: {action.input.command: {%s: '%stool%d %s'}}}\n",
            i % 8 < 2 && i < RULES - COMMANDS ? "deny" : "allow", i % 2 ? "runs" : "matches",
            i % 2 ? "" : "^", i, i % 2 ? "show" : "(show|list)\\b");
    return config_parse("routing.yaml", yaml->str, yaml->len, WITH_SECRETS, NULL);
}

/* Its commands match the last ten rules, so nearly every rule is tried on each. */
static const Submission *long_command(void)
{
    g_autoptr(GString) body =
        g_string_new("{\"action\":{\"type\":\"Bash\",\"input\":{\"command\":\"");
    for (int i = RULES - COMMANDS; i < RULES; i++)
        g_string_append_printf(body, "tool%d show --all src/file.c%s", i,
                               i + 1 < RULES ? " && " : "\"}}}");
    return submission_parse(body->str, body->len, "a", NULL, NULL);
}

static int compare_times(const void *a, const void *b)
{
    return (*(const gint64 *)a > *(const gint64 *)b) - (*(const gint64 *)a < *(const gint64 *)b);
}

int main(void)
{
    if (sodium_init() < 0)
        return EXIT_FAILURE;
    g_autoptr(ConfigRef) config = large_config();
    g_autoptr(SubmissionRef) submission = long_command();
    gint64 times[ROUNDS];
    FOR_EACH(time, times, ROUNDS) {
        gint64 start = g_get_monotonic_time();
        for (int i = 0; i < RUNS_PER_ROUND; i++) {
            g_autoptr(Facts) facts = facts_new();
            facts_need_history(facts, config, submission, 0, 0);
            g_assert(policy_evaluate(config, facts, 0, NULL).route == ROUTE_ALLOW);
        }
        *time = g_get_monotonic_time() - start;
    }
    qsort(times, ROUNDS, sizeof *times, compare_times);
    gint64 median = times[ROUNDS / 2];
    printf("Routing %d commands against %d rules: %.1f µs\n", COMMANDS, RULES,
           (double)median / RUNS_PER_ROUND);
    return EXIT_SUCCESS;
}
