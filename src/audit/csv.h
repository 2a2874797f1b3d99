/* Dossiers as rows of CSV that a spreadsheet opens as text, whatever a request said. */
#pragma once

#include "util/json.h"

/* With a BOM, without which Excel does not read UTF-8. */
void csv_put_heading(GString *out);
void csv_put_audit_record(GString *out, const Json *audit_record);
