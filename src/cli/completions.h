/* Shell completions, made from the command table. The fixed part of each script is in the file
 * completions.SHELL.in beside this one. */
#pragma once

#include "util/arena.h"

/* Each prints a whole script on standard output. */
void completions_print_bash(Arena *arena);
void completions_print_zsh(Arena *arena);
void completions_print_fish(Arena *arena);
