#include "gate/real_paths.h"

#include "model/action_fields.h"
#include "model/path_match.h"
#include "util/json_write.h"
#include "util/path.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LINKS = 40, MAX_FOLDERS = 16 };

typedef struct {
    Arena *arena;
    GString *out;
    GHashTable *found;
    /* Where a relative path may start: the working folder, then each one that `cd` enters. */
    const char *folders[MAX_FOLDERS];
    int folder_count;
} Resolver;

/* Unlike realpath(), this accepts a file that does not exist yet, or a link to such a file. */
static const char *resolve(Arena *arena, const char *absolute, int *links)
{
    g_autofree char *real = realpath(absolute, NULL);
    if (real)
        return arena_take(arena, g_utf8_make_valid(real, -1));
    g_autofree char *parent = g_path_get_dirname(absolute);
    if (g_str_equal(parent, absolute))
        return "/";
    const char *folder = resolve(arena, parent, links);
    const char *path =
        path_normalize(arena, arena_printf(arena, "%s/%s", folder, strrchr(absolute, '/') + 1));
    g_autofree char *target = *links < MAX_LINKS ? g_file_read_link(path, NULL) : NULL;
    if (!target)
        return path;
    ++*links;
    return resolve(
        arena, path_join(arena, folder, arena_take(arena, g_utf8_make_valid(target, -1))), links);
}

static void add_path(Resolver *resolver, const char *path)
{
    if (!path || !*path || strlen(path) >= PATH_MAX)
        return;
    FOR_EACH(folder, resolver->folders, *path == '/' ? 1 : resolver->folder_count) {
        g_autoptr(Arena) arena = arena_new();
        const char *absolute = path_join(arena, *folder, path);
        const char *real = resolve(arena, absolute, &(int){0});
        const char *written = path_normalize(arena, absolute);
        bool is_same = path_is_under(real, written) && path_is_under(written, real);
        if (!is_same && g_hash_table_add(resolver->found, (void *)path))
            json_put_text(resolver->out, path, real);
    }
}

static void add_arguments(Resolver *resolver, const Json *value)
{
    ShellLine line = shell_parse(resolver->arena, value, true);
    FOR_EACH(command, line.commands, line.count) {
        FOR_EACH_NAME(word, command->count && !command->is_wrapper ? command->words + 1 : NULL)
            add_path(resolver, path_in_argument(word));
        if (!g_str_equal(command->program, "cd") || command->count != 2 ||
            strlen(command->words[1]) >= PATH_MAX)
            continue;
        const char *from = resolver->folders[resolver->folder_count - 1];
        resolver->folder_count = MIN(resolver->folder_count + 1, MAX_FOLDERS);
        resolver->folders[resolver->folder_count - 1] = resolve(
            resolver->arena, path_join(resolver->arena, from, command->words[1]), &(int){0});
    }
}

static void add_field(const char *path, const Json *value, void *data)
{
    Resolver *resolver = data;
    if (field_is_command(path)) {
        add_arguments(resolver, value);
    } else if (value->type == JSON_ARRAY) {
        FOR_EACH(item, value->items, value->length)
            add_field(path, item, resolver);
    } else if (json_is_c_string(value) &&
               (field_is_path(path) || (*value->text == '/' && !strchr(value->text, '\n')))) {
        add_path(resolver, value->text);
    }
}

const Json *real_paths_add(Arena *arena, const Json *request)
{
    const Json *action = json_get(request, "action");
    const char *cwd = json_get_text(action, "cwd");
    g_autofree char *own = g_get_current_dir();
    g_autoptr(GString) out = g_string_new(NULL);
    Resolver resolver = {
        arena,
        out,
        arena_new_table(arena),
        {resolve(arena, cwd && strlen(cwd) < PATH_MAX ? path_join(arena, own, cwd) : own,
                 &(int){0})},
        1};
    json_open_object(out, NULL);
    action_visit_fields(arena, action, add_field, &resolver);
    json_close_object(out);
    return g_hash_table_size(resolver.found)
               ? json_with_path(arena, request, "action." REAL_PATHS, json_reread(arena, out))
               : request;
}
