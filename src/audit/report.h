/* Builds the report as JSON. The command, the API and the web page all display this same JSON. */
#pragma once

#include "audit/query.h"

#define REPORT_FILTERS "agent", "type", "review_time", QUERY_TIMES

/* Parses the query and writes the report, inside the caller's read transaction. */
bool report_put(GString *out, Query *query, Db *db, GError **error);

/* Gets the time that one review is assumed to take: the query's `review_time`, or two minutes. */
bool report_review_time(const Query *query, Duration *time, GError **error);
