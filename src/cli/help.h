/* The help for the program as a whole. GLib generates each command's own --help. */
#pragma once

#include "console/options.h"

#include <stdio.h>

/* Prints the list of commands. */
void help_print(FILE *out);

/* `okayd help`. It is not in the command table, because its formats are for packagers. */
extern const CliCommand help_command;
