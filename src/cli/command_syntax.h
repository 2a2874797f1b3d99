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
    Names words;      /* The keywords that this argument accepts. */
    bool takes_file;
    bool is_command; /* The rest of the line is another program's command. */
} ArgumentSyntax;

typedef struct {
    const OptionSyntax *options; /* The first is always --help. */
    size_t option_count;
    const ArgumentSyntax *arguments;
    size_t argument_count;
} CommandSyntax;

/* Returns a command's syntax, allocated in the arena. The options are those that its run function
 * declares, and the arguments come from its usage line. An argument's keywords are the lower-case
 * words in the usage line, or the words that a line of the help lists in the form "DECISION is
 * approve, reject or modify." */
CommandSyntax command_syntax(Arena *arena, const CliCommand *command);
