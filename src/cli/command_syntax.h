/* What may be typed after a command's name, for the man page and the completions. */
#pragma once

#include "console/options.h"

typedef struct {
    const char *name;
    char letter;       /* Zero if it has no short form. */
    Names spellings;   /* Such as "-c" and "--config". */
    const char *value; /* Its placeholder, or NULL for a flag. */
    const char *description;
    bool takes_file;
    bool repeats;
} OptionSyntax;

typedef struct {
    const char *name; /* As the usage line has it, such as "[ID | head]". */
    Names words;      /* The fixed words that it may be. */
    bool takes_file;
    bool is_command; /* The rest of the line is another program's. */
} ArgumentSyntax;

typedef struct {
    const OptionSyntax *options; /* The first is always --help. */
    size_t option_count;
    const ArgumentSyntax *arguments;
    size_t argument_count;
} CommandSyntax;

/* The options are those that the command's run function declares, and the arguments those of its
 * usage line. An argument's words are the lower-case ones there, or those that a line of the help
 * lists in the form "DECISION is approve, reject or modify." All of it lives in the arena. */
CommandSyntax command_syntax(Arena *arena, const CliCommand *command);
