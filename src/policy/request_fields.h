/* The values of one request as the policy tests them. Each field is looked up, normalized and split
 * into commands once, however many rules test it. */
#pragma once

#include "model/config.h"
#include "model/submission.h"

typedef struct {
    const char *path;
    bool is_ambiguous; /* Every test on it is unknown. */
    bool is_command;
    TestSubject whole;
    TestSubject *real;     /* For a path through a symbolic link: where it leads. Otherwise NULL. */
    TestSubject *commands; /* For a command line, one for each simple command. */
    int command_count;
} RequestField;

typedef struct RequestFields RequestFields;

/* Everything is allocated in `arena`. */
RequestFields *request_fields_new(Arena *arena, const Config *config, const ActionPolicy *action,
                                  const Submission *submission);

/* The field that a condition on a path tests. */
RequestField *request_fields_get(RequestFields *fields, const Condition *condition);

/* Whether an object along the path has a key that differs from the path's only in letter case,
 * outer spaces or invisible characters. A tool might read that member instead. */
bool request_fields_is_ambiguous(RequestFields *fields, const char *path);

PathContext path_context_of(Arena *arena, const Json *action);
