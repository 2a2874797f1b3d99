/* The parts of `okayd audit`. */
#pragma once

#include "cli/store_command.h"

Exit audit_print_head(StoreCommand *command);

/* `head_file` may be NULL. */
Exit audit_verify(StoreCommand *command, const char *head_file);

/* These print an audit record as one row of a table, or as the request's full history. */
void audit_print_heading(void);
void audit_print_row(const Json *audit_record, GTimeZone *zone);
void audit_print_history(const Json *audit_record, GTimeZone *zone);
