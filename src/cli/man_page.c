#include "cli/man_page.h"

#include "cli/command_syntax.h"
#include "cli/command_table.h"

#include <stdio.h>

static const char *replace_all(Arena *arena, const char *text, const char *pattern,
                               const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    return arena_take(arena, g_regex_replace(regex, text, -1, 0, replacement, 0, NULL));
}

/* Escapes text so that roff neither reads it as requests nor replaces the hyphens and quotes that
 * people copy. Also makes `code` bold. */
static const char *escape(Arena *arena, const char *text)
{
    text = replace_all(arena, text, "\\\\", "\\\\e");
    text = replace_all(arena, text, "-", "\\\\-");
    text = replace_all(arena, text, "'", "\\\\(aq");
    text = replace_all(arena, text, "`([^`]+)`", "\\\\fB\\1\\\\fR");
    return replace_all(arena, text, "^\\.", "\\\\&.");
}

/* Indented lines are examples, which keep their layout. */
static void print_paragraphs(Arena *arena, const char *text)
{
    g_auto(GStrv) paragraphs = g_strsplit(text, "\n\n", -1);
    for (char **paragraph = paragraphs; *paragraph; paragraph++) {
        const char *lines = arena_printf(arena, "%s\n", escape(arena, g_strchomp(*paragraph)));
        printf(".PP\n%s", replace_all(arena, lines, "(?:^  .*\n)+", ".EX\n\\0.EE\n"));
    }
}

static void print_option(Arena *arena, const OptionSyntax *option)
{
    puts(".TP");
    for (Names spelling = option->spellings; *spelling; spelling++)
        printf("\\fB%s\\fR%s", escape(arena, *spelling), spelling[1] ? ", " : "");
    if (option->value)
        printf(" \\fI%s\\fR", escape(arena, option->value));
    printf("\n%s\n", escape(arena, option->description));
}

static void print_command(Arena *arena, const CliCommand *command)
{
    char *usage = arena_printf(arena, "okayd %s [OPTIONS] %s", command->name, command->arguments);
    printf(".SS \"%s\"\n%s\n", escape(arena, g_strchomp(usage)), escape(arena, command->summary));
    CommandSyntax syntax = command_syntax(arena, command);
    /* The first option is --help, which the description mentions once for all commands. */
    for (size_t i = 1; i < syntax.option_count; i++)
        print_option(arena, &syntax.options[i]);
    print_paragraphs(arena, command->help);
}

void man_page_print(Arena *arena)
{
    /* Hyphenation and justification are off, so that names and examples stay as they are typed. */
    puts(".TH OKAYD 1 \"\" \"" VERSION_LINE "\"\n"
         ".nr HY 0\n"
         ".nh\n"
         ".ad l\n"
         ".SH NAME\n"
         "okayd \\- approval service for agents and scripts\n"
         ".SH SYNOPSIS\n"
         "\\fBokayd\\fR \\fICOMMAND\\fR [\\fIOPTIONS\\fR]\n"
         ".SH DESCRIPTION");
    print_paragraphs(arena, HELP_INTRODUCTION);
    print_paragraphs(arena, HELP_FOOTER);
    FOR_EACH(section, command_sections, command_section_count) {
        g_autofree char *title = g_ascii_strup(section->title, -1);
        printf(".SH \"%s\"\n", escape(arena, title));
        for (const CliCommand *const *command = section->commands; *command; command++)
            print_command(arena, *command);
    }
}
