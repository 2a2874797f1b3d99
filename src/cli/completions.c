#include "cli/completions.h"

#include "cli/command_syntax.h"
#include "cli/command_table.h"
#include "util/embed.h"

#include <stdio.h>
#include <string.h>

EMBED(bash_script, "src/cli/completions.bash.in");
EMBED(zsh_script, "src/cli/completions.zsh.in");
EMBED(fish_script, "src/cli/completions.fish.in");

#define ZSH_CONTINUATION " \\\n        "

/* Appends an item to a list that is stored as one string. An empty item adds nothing. */
static const char *append(Arena *arena, const char *list, const char *separator, const char *item)
{
    return arena_printf(arena, "%s%s%s", list, *list && *item ? separator : "", item);
}

static const char *join_words(Arena *arena, Names words)
{
    return words ? arena_take(arena, g_strjoinv(" ", (char **)words)) : "";
}

/* Quotes text so that bash, zsh and fish all read it as one word. */
static const char *quote(Arena *arena, const char *text)
{
    return arena_take(arena, g_shell_quote(text));
}

static void print_script(const char *script, const char *commands, const char *cases)
{
    g_autoptr(GString) text = g_string_new(script);
    g_string_replace(text, "@COMMANDS@", commands, 1);
    g_string_replace(text, "@CASES@", cases, 1);
    fputs(text->str, stdout);
}

typedef enum { ALL_OPTIONS, OPTIONS_WITH_VALUE, OPTIONS_WITH_FILE } OptionFilter;

static const char *list_options(Arena *arena, const CommandSyntax *syntax, OptionFilter filter)
{
    const char *list = "";
    FOR_EACH(option, syntax->options, syntax->option_count)
        if (filter == ALL_OPTIONS || (filter == OPTIONS_WITH_VALUE && option->value) ||
            (filter == OPTIONS_WITH_FILE && option->takes_file))
            list = append(arena, list, " ", join_words(arena, option->spellings));
    return list;
}

static const char *bash_argument(Arena *arena, const ArgumentSyntax *argument)
{
    if (argument->is_command)
        return "-C";
    return append(arena, argument->takes_file ? "-f" : "", " ", join_words(arena, argument->words));
}

static const char *bash_case(Arena *arena, const CliCommand *command)
{
    CommandSyntax syntax = command_syntax(arena, command);
    const char *arguments = "";
    FOR_EACH(argument, syntax.arguments, syntax.argument_count)
        arguments = append(arena, arguments, " ", quote(arena, bash_argument(arena, argument)));
    return arena_printf(arena,
                        "    %s) options='%s' with_value='%s' with_file='%s' arguments=(%s) ;;",
                        command->name, list_options(arena, &syntax, ALL_OPTIONS),
                        list_options(arena, &syntax, OPTIONS_WITH_VALUE),
                        list_options(arena, &syntax, OPTIONS_WITH_FILE), arguments);
}

void completions_print_bash(Arena *arena)
{
    Names names = command_names(arena);
    const char *cases = "";
    FOR_EACH_NAME(name, names)
        cases = append(arena, cases, "\n", bash_case(arena, command_named(name)));
    print_script(bash_script, join_words(arena, names), cases);
}

/* Brackets and colons divide the parts of a specification for _arguments. */
static const char *zsh_escape(Arena *arena, const char *text)
{
    GString *escaped = g_string_new(NULL);
    for (; *text; text++) {
        if (strchr("[]:\\", *text))
            g_string_append_c(escaped, '\\');
        g_string_append_c(escaped, *text);
    }
    return arena_take(arena, g_string_free(escaped, FALSE));
}

static const char *zsh_append(Arena *arena, const char *list, const char *item)
{
    return append(arena, list, ZSH_CONTINUATION, quote(arena, item));
}

static const char *zsh_option(Arena *arena, const OptionSyntax *option, const char *spelling)
{
    const char *flag = arena_printf(arena, "%s%s%s[%s]", option->repeats ? "*" : "", spelling,
                                    option->value && g_str_has_prefix(spelling, "--") ? "=" : "",
                                    zsh_escape(arena, option->description));
    if (!option->value)
        return flag;
    return arena_printf(arena, "%s:%s:%s", flag, option->value,
                        option->takes_file ? "_files" : " ");
}

static const char *zsh_argument(Arena *arena, const ArgumentSyntax *argument)
{
    if (argument->is_command)
        return "*::command:_okayd_gated";
    const char *words = join_words(arena, argument->words);
    const char *action = argument->takes_file ? "_files" : " ";
    if (*words)
        action = arena_printf(arena, argument->takes_file ? "{compadd %s; _files}" : "(%s)", words);
    return arena_printf(arena, ":%s:%s", zsh_escape(arena, argument->name), action);
}

static const char *zsh_case(Arena *arena, const CliCommand *command)
{
    CommandSyntax syntax = command_syntax(arena, command);
    const char *specs = "";
    FOR_EACH(option, syntax.options, syntax.option_count)
        FOR_EACH_NAME(spelling, option->spellings)
            specs = zsh_append(arena, specs, zsh_option(arena, option, spelling));
    FOR_EACH(argument, syntax.arguments, syntax.argument_count)
        specs = zsh_append(arena, specs, zsh_argument(arena, argument));
    return arena_printf(arena, "%s) _arguments -S %s ;;", command->name, specs);
}

void completions_print_zsh(Arena *arena)
{
    const char *summaries = "";
    const char *cases = "";
    FOR_EACH_NAME(name, command_names(arena)) {
        const CliCommand *command = command_named(name);
        summaries =
            zsh_append(arena, summaries, arena_printf(arena, "%s:%s", name, command->summary));
        cases = append(arena, cases, "\n", zsh_case(arena, command));
    }
    print_script(zsh_script, summaries, cases);
}

static void print_fish_rule(const char *condition, const char *offer)
{
    printf("complete -c okayd -n '%s' %s\n", condition, offer);
}

static const char *fish_option(Arena *arena, const OptionSyntax *option)
{
    const char *letter = option->letter ? arena_printf(arena, "-s %c ", option->letter) : "";
    const char *value = option->takes_file ? " -rF" : option->value ? " -x" : "";
    return arena_printf(arena, "%s-l %s%s -d %s", letter, option->name, value,
                        quote(arena, option->description));
}

static void print_fish_command(Arena *arena, const CliCommand *command)
{
    const char *name = command->name;
    CommandSyntax syntax = command_syntax(arena, command);
    print_fish_rule("__fish_use_subcommand",
                    arena_printf(arena, "-a %s -d %s", name, quote(arena, command->summary)));
    FOR_EACH(option, syntax.options, syntax.option_count)
        print_fish_rule(arena_printf(arena, "__okayd_takes_options_of %s", name),
                        fish_option(arena, option));
    FOR_EACH(argument, syntax.arguments, syntax.argument_count) {
        const char *here =
            arena_printf(arena, "__okayd_is_at %s %td %s", name, argument - syntax.arguments,
                         list_options(arena, &syntax, OPTIONS_WITH_VALUE));
        const char *words = join_words(arena, argument->words);
        if (argument->takes_file)
            print_fish_rule(here, "-F");
        if (*words)
            print_fish_rule(here, arena_printf(arena, "-a %s", quote(arena, words)));
        if (argument->is_command)
            print_fish_rule(arena_printf(arena, "contains -- (commandline -opc)[2] %s", name),
                            "-a '(__okayd_gated)'");
    }
}

void completions_print_fish(Arena *arena)
{
    fputs(fish_script, stdout);
    FOR_EACH_NAME(name, command_names(arena))
        print_fish_command(arena, command_named(name));
}
