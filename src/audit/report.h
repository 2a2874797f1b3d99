/* The report, as JSON: the one form that the command, the API and the page all show. */
#pragma once

#include "audit/query.h"

#define REPORT_FILTERS "agent", "type", "review_time", QUERY_TIMES

/* Reads the query, and writes the report, inside a reading transaction. */
bool report_put(GString *out, Query *query, Db *db, GError **error);

/* What one review is taken to cost: the query's `review_time`, or two minutes. */
bool report_review_time(const Query *query, Duration *time, GError **error);
