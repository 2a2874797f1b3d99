#include "policy/asked_commands.h"

#include "model/action_fields.h"
#include "model/catalogue.h"

enum { MAX_QUOTED_COMMANDS = 3, MAX_QUOTED_LENGTH = 60 };

AskedCommands asked_commands(Arena *arena, const Request *request, const char *path)
{
    const Submission *submission = request->submission;
    int64_t bits = request->policy_result.asked_commands;
    ShellLine line = shell_parse(arena, json_find(submission->fields, path),
                                 action_type_is_posix(submission->folded_type));
    ShellCommand *asked = ARENA_NEW(arena, ShellCommand, line.count);
    int count = 0;
    for (int i = 0; i < line.count; i++)
        if (bits ? i < WHOLE_LINE_BIT && bits >> i & 1 : !line.commands[i].is_wrapper)
            asked[count++] = line.commands[i];
    return (AskedCommands){{asked, count}, line.count, bits >> WHOLE_LINE_BIT & 1};
}

static const char *quote(Arena *arena, const ShellCommand *command)
{
    g_autofree char *start = text_shorten(command->source, MAX_QUOTED_LENGTH);
    const char *quoted = arena_printf(arena, "\"%s\"", start);
    return command->doubt ? catalogue_text(arena, TEXT_WHY_COMMAND_DOUBT,
                                           NAMES(quoted, shell_doubt_text(command->doubt)))
                          : quoted;
}

const char *asked_commands_text(Arena *arena, const Request *request)
{
    const char *path = request->policy_result.command_path;
    AskedCommands commands = path ? asked_commands(arena, request, path) : (AskedCommands){0};
    ShellLine asked = commands.asked;
    if (commands.total < 2 && !(asked.count && asked.commands->doubt))
        return NULL;
    Names parts = NULL;
    FOR_EACH(command, asked.commands, MIN(asked.count, MAX_QUOTED_COMMANDS))
        parts = names_with(arena, parts, quote(arena, command));
    if (asked.count > MAX_QUOTED_COMMANDS)
        parts = names_with(arena, parts,
                           catalogue_text(arena, TEXT_WHY_MORE_COMMANDS,
                                          NAMES(int_text(asked.count - MAX_QUOTED_COMMANDS).text)));
    if (commands.is_whole_line)
        parts = names_with(arena, parts, catalogue_entry(TEXT_WHY_WHOLE_LINE));
    g_autofree char *list = names_join(parts, catalogue_entry(TEXT_AND));
    return catalogue_text(arena, names_count(parts) > 1 ? TEXT_WHY_COMMANDS : TEXT_WHY_COMMAND,
                          NAMES(list));
}
