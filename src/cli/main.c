#include "console/options.h"

#include "okayd.h"

#include <errno.h>
#include <sodium.h>
#include <stdio.h>

static const struct {
    const char *title;
    const CliCommand *commands[10];
} sections[] = {
    {"Set up and run",
     {&init_command, &check_command, &key_command, &explain_command, &preview_command,
      &doctor_command, &serve_command, &reload_command}},
    {"Ask, with an agent's key in OKAYD_KEY",
     {&ask_command, &wait_command, &cancel_command, &redeem_command}},
    {"Gate what has no code for it, with the same key",
     {&run_command, &hook_command, &mcp_command}},
    {"Decide, with a person's key in OKAYD_PERSON_KEY",
     {&inbox_command, &show_command, &decide_command, &incident_command, &login_command}},
    {"Read the record, with -c FILE", {&audit_command, &report_command, &replay_command}},
    {"Look after the store, with -c FILE",
     {&erase_command, &backup_command, &restore_command, &migrate_command, &rotate_command}},
};

static void print_help(FILE *out)
{
    fputs("Usage: okayd COMMAND [OPTIONS]\n\n"
          "An agent asks before it acts. okayd applies a policy, asks a person if need be, and "
          "returns\n"
          "a signed permission that works once.\n",
          out);
    FOR_EACH(section, sections, G_N_ELEMENTS(sections)) {
        fprintf(out, "\n%s:\n", section->title);
        for (const CliCommand *const *command = section->commands; *command; command++)
            fprintf(out, "  %-10s%s\n", (*command)->name, (*command)->summary);
    }
    fputs("\nThe service is at OKAYD_URL (default " OKAYD_DEFAULT_URL ").\n"
          "`okayd COMMAND --help` gives options and examples.\n",
          out);
}

static Exit run(char **words)
{
    g_autoptr(Arena) arena = arena_new();
    Names known = NULL;
    FOR_EACH(section, sections, G_N_ELEMENTS(sections)) {
        for (const CliCommand *const *command = section->commands; *command; command++) {
            if (g_str_equal((*command)->name, words[0]))
                return cli_run(*command, words);
            known = names_with(arena, known, (*command)->name);
        }
    }
    g_autofree char *hint = names_suggest(known, words[0]);
    return cli_fail("There is no command \"%s\". %s", words[0], hint);
}

static Exit dispatch(char **words)
{
    if (!words[0]) {
        print_help(stderr);
        return EXIT_ERROR;
    }
    if (names_contain(NAMES("--version", "version"), words[0])) {
        puts("okayd " OKAYD_VERSION);
        return EXIT_YES;
    }
    if (!names_contain(NAMES("--help", "-h", "help"), words[0]))
        return run(words);
    if (words[1])
        return run((char *[]){words[1], "--help", NULL});
    print_help(stdout);
    return EXIT_YES;
}

/* All output is UTF-8. GLib would convert its help to the locale's character set. */
static void print_as_is(const char *text)
{
    fputs(text, stdout);
}

int main(int count G_GNUC_UNUSED, char **words)
{
    if (sodium_init() < 0)
        return cli_fail("libsodium did not start.");
    g_set_print_handler(print_as_is);
    Exit status = dispatch(words + 1);
    if (fflush(stdout) != 0 || ferror(stdout))
        return cli_fail("Cannot write the output: %s.", g_strerror(errno));
    return (int)status;
}
