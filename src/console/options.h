/* The code that all commands share: their description, option parsing and error reporting. */
#pragma once

#include "util/json.h"
#include "util/text.h"

typedef enum {
    EXIT_YES = 0,
    EXIT_REFUSED = 1,
    EXIT_ERROR = 2,
    EXIT_EXPIRED = 3,
    EXIT_PENDING = 4,
    EXIT_CHANGED = 5,
    EXIT_NOT_RUN = 77,
    EXIT_SIGNALLED = 128, /* The signal number is added to this. */
} Exit;

#define CLI_KEY_PREFIX "okayd_"

typedef struct Invocation Invocation;

typedef struct {
    const char *name;
    const char *arguments;
    const char *summary;
    const char *help; /* Examples, and whatever else --help should say. */
    /* It must do nothing but declare options until cli_parse() has succeeded, because
     * cli_declared_options() calls it too. */
    Exit (*run)(Invocation *cli);
} CliCommand;

struct Invocation {
    const CliCommand *command;
    const char *program; /* The program's name as it was typed, for use in suggested commands. */
    Arena *arena;        /* Lasts until the command ends. */
    GOptionContext *options;
    GPtrArray *values; /* The declared options, so that their values can be freed. */
    Names words;       /* After cli_parse(): the arguments that are not options. */
    bool declare_only; /* Makes cli_parse() fail silently. */

    const char *config_file; /* NULL unless -c or OKAYD_CONFIG names one. */
    gboolean json;
};

/* Each function declares an option, whose value cli_parse() stores. A string stays NULL if its
 * option is not given. */
void cli_flag(Invocation *cli, const char *name, gboolean *value, const char *description);
void cli_text(Invocation *cli, const char *name, const char **value, const char *placeholder,
              const char *description);
void cli_texts(Invocation *cli, const char *name, Names *values, const char *placeholder,
               const char *description);
void cli_takes_config(Invocation *cli);
void cli_takes_json(Invocation *cli);
/* Makes the options end at the first argument or at "--", so that the rest can be another
 * command. */
void cli_takes_command(Invocation *cli);

/* Parses the command line. Prints an error and returns false unless the options are valid and there
 * are `min` to `max` other arguments. */
bool cli_parse(Invocation *cli, int min, int max);

/* Returns the configuration file that was named, or the default name. */
const char *cli_config_file(const Invocation *cli);

/* Quotes a word for the shell, if it needs quoting. */
const char *cli_quote(Invocation *cli, const char *word);

/* "amount" and "action.amount" both mean the action's amount. */
const char *cli_action_path(Invocation *cli, const char *path);

/* Reads a whole file, or standard input for "-". Prints an error and returns NULL on failure. */
const GString *cli_read(Invocation *cli, const char *path);

/* Like cli_read(), but parses the contents as JSON. */
const Json *cli_read_json(Invocation *cli, const char *path);

/* Each prints a line on standard error, with control characters as escapes. */
void cli_note(const char *format, ...) G_GNUC_PRINTF(1, 2);
Exit cli_fail(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Runs a command. The words start with its name, and must be UTF-8. */
Exit cli_run(const CliCommand *command, char **words);

/* The options that a command declares, as GOptionEntry in the arena, without doing its work. Their
 * `arg_data` must not be used. Caller frees the array. */
GPtrArray *cli_declared_options(Arena *arena, const CliCommand *command);
