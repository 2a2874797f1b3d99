/* The test `under`, on a path, a list of paths, or a command's arguments. */
#pragma once

#include "model/shell.h"
#include "model/truth.h"

/* In the list of folders, this stands for the action's `cwd`. */
#define FOLDER_CWD "cwd"

typedef struct {
    Arena *arena;
    const char *cwd;        /* Absolute and normalized; NULL if the action has none. */
    const Json *real_paths; /* See action_fields.h. May be NULL. */
    bool is_cwd_unknown;    /* The action's `cwd` is unusable, or the command has left it. */
} PathContext;

/* Whether the text has a ".." that only some tools would resolve, as in a Windows path or a URL. */
bool path_has_hidden_parent(const char *path);

/* Where a gate found that the path really leads, or NULL. */
const char *path_real(const PathContext *context, const char *path);

/* True if the path is inside one of `folders`, a list of strings, both as it is written and with
 * its symbolic links resolved. */
Truth path_under(const PathContext *context, const char *path, const Json *folders);

/* True if every argument that could be a path is inside, and false if none is. A command without
 * such arguments is taken to act on its working folder. */
Truth path_arguments_under(const PathContext *context, const ShellCommand *command,
                           const Json *folders);

/* The part of an argument that could be a path, or NULL. */
const char *path_in_argument(const char *word);
