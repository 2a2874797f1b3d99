#include "cli/command_syntax.h"

/* One argument of a usage line: "[FILE | -]", "-- COMMAND...", "ID" or "ID | FILE". */
#define ARGUMENT_PATTERN "\\[.*?\\]|-- \\S+|\\S+(?: \\| \\S+)*"

/* A lower-case word, unless it is the extension of a name such as "NEW.yaml". */
#define FIXED_WORD_PATTERN "(?<![\\w.-])[a-z][\\w-]*"

/* GLib adds this option to every command, and does not let it be looked up. */
static const GOptionEntry help_option = {"help", 'h', .arg = G_OPTION_ARG_NONE,
                                         .description = "Show help options"};

/* Every match in order, repeats included. */
static Names find_all(Arena *arena, const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *matched = g_match_info_fetch(match, 0);
        g_strv_builder_add(found, matched);
    }
    return arena_adopt(arena, g_strv_builder_end(found), (GDestroyNotify)g_strfreev);
}

static bool names_a_file(const char *placeholder)
{
    return placeholder && g_regex_match_simple("FILE|PATH|DIR|FOLDER|\\.\\w", placeholder, 0, 0);
}

static OptionSyntax read_option(Arena *arena, const GOptionEntry *entry)
{
    Names spellings = NULL;
    if (entry->short_name)
        spellings = names_with(arena, spellings, arena_printf(arena, "-%c", entry->short_name));
    return (OptionSyntax){
        .name = entry->long_name,
        .letter = entry->short_name,
        .spellings = names_with(arena, spellings, arena_printf(arena, "--%s", entry->long_name)),
        .value = entry->arg_description,
        .description = entry->description,
        .takes_file = names_a_file(entry->arg_description),
        .repeats = entry->arg == G_OPTION_ARG_FILENAME_ARRAY,
    };
}

static Names fixed_words(Arena *arena, const char *argument, const char *help)
{
    Names words = find_all(arena, FIXED_WORD_PATTERN, argument);
    FOR_EACH_NAME(placeholder, find_all(arena, "[A-Z]+", argument)) {
        const char *pattern =
            arena_printf(arena, "(?<=^%s is )\\w+(?:, \\w+)* or \\w+(?=\\.)", placeholder);
        FOR_EACH_NAME(list, find_all(arena, pattern, help))
            FOR_EACH_NAME(word, find_all(arena, "\\b(?!or )\\w+", list))
                words = names_with(arena, words, word);
    }
    return words;
}

static ArgumentSyntax read_argument(Arena *arena, const char *name, const char *help)
{
    if (g_str_has_prefix(name, "-- "))
        return (ArgumentSyntax){name, .is_command = true};
    return (ArgumentSyntax){name, fixed_words(arena, name, help), .takes_file = names_a_file(name)};
}

CommandSyntax command_syntax(Arena *arena, const CliCommand *command)
{
    g_autoptr(GPtrArray) entries = cli_declared_options(arena, command);
    size_t option_count = entries->len + 1;
    OptionSyntax *options = ARENA_NEW(arena, OptionSyntax, option_count);
    options[0] = read_option(arena, &help_option);
    for (size_t i = 1; i < option_count; i++)
        options[i] = read_option(arena, entries->pdata[i - 1]);

    Names names = find_all(arena, ARGUMENT_PATTERN, command->arguments);
    size_t argument_count = (size_t)names_count(names);
    ArgumentSyntax *arguments = ARENA_NEW(arena, ArgumentSyntax, argument_count);
    for (size_t i = 0; i < argument_count; i++)
        arguments[i] = read_argument(arena, names[i], command->help);
    return (CommandSyntax){options, option_count, arguments, argument_count};
}
