/* The tests `runs` and `with`, on the words of one simple command. */
#pragma once

#include "model/shell.h"
#include "model/truth.h"

/* Whether the program runs its arguments as another command, as sudo and xargs do. */
bool shell_is_launcher(const ShellCommand *command);

/* True if the command starts with the words of one of the patterns. Unknown if it may run that in
 * another way: by a path, in other letter case, through a launcher, with options between the words,
 * or through an expansion. The caller supplies `is_launcher`, since it tests many patterns. */
Truth shell_runs(const ShellCommand *command, bool is_launcher, const ShellLine *patterns);

/* Whether any argument is one of `options`, which is a list of strings. It also finds an option
 * with its value attached, a short option inside a group, and an abbreviated long option. */
Truth shell_has_option(const ShellCommand *command, const Json *options);
