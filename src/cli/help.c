#include "cli/help.h"

#include "cli/command_table.h"
#include "cli/completions.h"
#include "cli/man_page.h"

void help_print(FILE *out)
{
    fputs("Usage: okayd COMMAND [OPTIONS]\n\n" HELP_INTRODUCTION "\n", out);
    FOR_EACH(section, command_sections, command_section_count) {
        fprintf(out, "\n%s:\n", section->title);
        for (const CliCommand *const *command = section->commands; *command; command++)
            fprintf(out, "  %-10s%s\n", (*command)->name, (*command)->summary);
    }
    fputs("\n" HELP_FOOTER "\n", out);
}

static const struct {
    const char *name;
    void (*print)(Arena *arena);
} formats[] = {
    {"man", man_page_print},
    {"bash", completions_print_bash},
    {"zsh", completions_print_zsh},
    {"fish", completions_print_fish},
};

static Exit run(Invocation *cli)
{
    const char *name = NULL;
    cli_text(cli, "format", &name, "FORMAT", "man, bash, zsh or fish");
    if (!cli_parse(cli, 0, 0))
        return EXIT_ERROR;
    if (!name) {
        help_print(stdout);
        return EXIT_YES;
    }
    Names known = NULL;
    FOR_EACH(format, formats, G_N_ELEMENTS(formats)) {
        if (g_str_equal(format->name, name)) {
            format->print(cli->arena);
            return EXIT_YES;
        }
        known = names_with(cli->arena, known, format->name);
    }
    g_autofree char *hint = names_suggest(known, name);
    return cli_fail("There is no format \"%s\". %s", name, hint);
}

const CliCommand help_command = {
    "help", "", "List the commands, or print the man page or a shell's completions.",
    "Examples:\n"
    "  okayd help --format man | man -l -\n"
    "  source <(okayd help --format bash)",
    run};
