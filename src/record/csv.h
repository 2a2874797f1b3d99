/* Dossiers as rows of CSV that a spreadsheet opens as text, whatever a request said. */
#pragma once

#include "base/json.h"

/* With a BOM, without which Excel does not read UTF-8. */
void csv_put_heading(GString *out);
void csv_put_dossier(GString *out, const Json *dossier);
