/* Formats audit records as CSV rows. A spreadsheet treats their strings as text and never as
 * formulas, whatever the request contained. */
#pragma once

#include "util/json.h"

/* Starts with a byte order mark, which Excel needs in order to read the file as UTF-8. */
void csv_put_heading(GString *out);
void csv_put_audit_record(GString *out, const Json *audit_record);
