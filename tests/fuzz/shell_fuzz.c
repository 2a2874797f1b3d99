/* Fuzzes the shell tokenizer. A command without a doubt must have exactly the words that GLib's
 * own parser finds in it, as written and when quoted again. */
#include "harness.h"

#include "model/shell.h"

#include <string.h>

static void check_command(Arena *arena, const ShellCommand *command)
{
    g_assert_cmpint(names_count(command->words), ==, command->count);
    g_assert(command->literal_count <= command->count);
    if (command->doubt || !command->count)
        return;
    g_assert_cmpint(command->literal_count, ==, command->count);
    const char *joined = shell_join(arena, command->words);
    g_auto(GStrv) words = NULL;
    g_assert(g_shell_parse_argv(joined, NULL, &words, NULL));
    g_assert(g_strv_equal((Names)words, command->words));

    /* GLib's parser differs from a shell on backslashes and on "#". */
    g_auto(GStrv) written = NULL;
    if (strpbrk(command->text, "\\#"))
        return;
    g_assert(g_shell_parse_argv(command->text, NULL, &written, NULL));
    g_assert(g_strv_equal((Names)written, command->words));
}

void fuzz(Arena *arena, const char *text, size_t length)
{
    if (!g_utf8_validate(text, (gssize)length, NULL))
        return;
    ShellLine line = shell_parse(arena, json_new_string(arena, text), true);
    g_assert(line.count >= 1 && line.count <= MAX_SHELL_COMMANDS + 1);
    FOR_EACH(command, line.commands, line.count)
        check_command(arena, command);
}
