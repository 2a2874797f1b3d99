/* Tests one rule's conditions against a request, or against one simple command in it. */
#pragma once

#include "policy/facts.h"
#include "policy/request_fields.h"

typedef struct {
    const Rule *rule;
    bool is_trigger;
    Truth truth;
    /* The first false test, else the first unknown one, else NULL. */
    const Condition *deciding_condition;
    const ShellCommand *command; /* The command that it was tested on, or NULL. */
    const char *command_path;
} RuleResult;

/* What a rule's tests on a command line look at. */
typedef struct {
    const RequestField *field; /* NULL if no rule tests a command line. */
    TestSubject *subject;      /* One simple command, or the whole line. */
} RuleTarget;

/* Fills in `result`, whose `rule` and `is_trigger` must be set. */
void rule_match(RuleResult *result, const Facts *facts, RequestFields *fields, RuleTarget target);

/* Whether the rule looks at the text of that field, and not only at whether it is there. */
bool rule_reads(const Rule *rule, RequestFields *fields, const RequestField *field);

/* Whether the rule lists the field's whole line as an exact value. */
bool rule_lists_line(const Rule *rule, RequestFields *fields, const RequestField *field);

/* Whether the rule has a test that makes sense only for one simple command. */
bool rule_needs_words(const Rule *rule);
