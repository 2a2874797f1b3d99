/* Finds the parts of a request's command line that need a person. */
#pragma once

#include "model/request.h"

typedef struct {
    ShellLine asked;
    int total;          /* How many simple commands the line has. */
    bool is_whole_line; /* Also, or instead, the line as a whole needs a person. */
} AskedCommands;

/* `path` is where the command line is. If no rule tested it, all of its commands need a person. */
AskedCommands asked_commands(Arena *arena, const Request *request, const char *path);

/* A sentence that quotes those parts, or NULL if that would only repeat the whole command. The
 * caller must check that the viewer may see the command. */
const char *asked_commands_text(Arena *arena, const Request *request);
