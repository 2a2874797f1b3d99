#include "audit/verify.h"

#include "db/sealing.h"
#include "store/requests.h"

#include <string.h>

enum { ROWS_PER_SNAPSHOT = 2000 };

#define OF_ENTRIES(what, rest) ", (SELECT " what " FROM audit WHERE request = r.id" rest ")"
#define OF_LAST(what, types) OF_ENTRIES(what, " AND type IN (" types ") ORDER BY seq DESC LIMIT 1")

#define FIRST_TIME OF_ENTRIES("at", " ORDER BY seq LIMIT 1")
#define LAST_ROUTING OF_LAST("payload", "'submitted', 'edited', 'rerouted'")
#define LAST_CLOSING OF_LAST("event || ' ' || at || ' ' || coalesce(payload, '')", "'closed'")
#define LATER_ENTRY_BITS                                                                        \
    ", CASE WHEN status IN ('approved', 'modified', 'cancelled') OR erased_at IS NOT NULL THEN" \
    " (SELECT CAST(sum(DISTINCT CASE type WHEN 'redeemed' THEN 1 WHEN 'executed' THEN 2"        \
    "  WHEN 'incident' THEN 4 WHEN 'erased' THEN 8 END) AS BIGINT)"                             \
    " FROM audit WHERE request = r.id) END"

/* The indexes of those four columns, which follow the request's own columns. */
enum { SUBMITTED_AT = REQUEST_COLUMN_COUNT, ROUTING, CLOSED, LATER_ENTRIES };

static DbRows *scan(Db *db, RequestId after)
{
    return db_scan(db,
                   "SELECT " REQUEST_COLUMNS FIRST_TIME LAST_ROUTING LAST_CLOSING LATER_ENTRY_BITS
                       REQUEST_TABLES " WHERE r.id > ?1 ORDER BY r.id",
                   db_int(after));
}

static bool member_equals(const Json *payload, const char *key, const char *text)
{
    return g_strcmp0(json_get_text(payload, key), text) == 0;
}

static bool names_agree(const Json *list, Names names)
{
    if (!json_is(list, JSON_ARRAY) || (int)list->length != names_count(names))
        return false;
    FOR_EACH(item, list->items, list->length)
        if (item->type != JSON_STRING || !g_str_equal(item->text, *names++))
            return false;
    return true;
}

/* `closed` holds the event, time and payload of the request's last `closed` entry, separated by
 * spaces. */
static const char *check_closing(Arena *arena, const Request *request, const char *closed)
{
    if (request->status == STATUS_PENDING || !closed)
        return request->status == STATUS_PENDING && !closed ? NULL : "status";
    const char *event = status_events[request->status];
    if (!g_str_has_prefix(closed, event))
        return "status";
    char *rest;
    if (g_ascii_strtoll(closed + strlen(event), &rest, 10) != request->closed_at)
        return "time of closing";
    const Json *payload = json_read_own(arena, rest);
    bool agrees = member_equals(payload, "reason", reason_names[request->reason]) &&
                  member_equals(payload, "comment", request->comment) &&
                  names_agree(json_get(payload, "by"), request->deciders);
    return agrees || request->erased_at ? NULL : "decision";
}

static bool policy_result_agrees(const Json *payload, const Request *request)
{
    const PolicyResult *policy_result = &request->policy_result;
    return json_get_int(payload, "version") == request->version &&
           member_equals(payload, "route", route_names[policy_result->route]) &&
           member_equals(payload, "rule", policy_result->rule) &&
           member_equals(payload, "risk", risk_names[policy_result->settings.risk]) &&
           member_equals(payload, "ladder", policy_result->settings.ladder.name) &&
           json_get_int(payload, "approvals") == policy_result->settings.approvals;
}

/* Returns the name of the part of the request that does not match the audit log, or NULL. */
static const char *find_mismatch(const Request *request, DbRows *row)
{
    g_autoptr(Arena) arena = arena_new();
    const char *mismatch = check_closing(arena, request, rows_text(row, CLOSED));
    int later_entries = (request->redeemed_at ? 1 : 0) |
                        (request->execution != EXECUTION_UNREPORTED ? 2 : 0) |
                        (request->incident_at ? 4 : 0) | (request->erased_at ? 8 : 0);
    if (mismatch)
        return mismatch;
    if (rows_int(row, SUBMITTED_AT) != request->created_at)
        return "submission";
    if (!request->erased_at &&
        !policy_result_agrees(json_read_own(arena, sealing_read(row, ROUTING, arena)), request))
        return "routing";
    if (rows_int(row, LATER_ENTRIES) != later_entries)
        return "redemption, execution, incident or erasure";
    return requests_columns_agree(row, request) ? NULL : "entry in the search index";
}

static char *check_row(DbRows *row, RequestId *id)
{
    g_autoptr(RequestRef) request = requests_read(row, NULL);
    *id = requests_id_in(row);
    if (!request)
        return g_strdup_printf("%s is damaged, or was changed", request_id_text(*id).text);
    const char *part = find_mismatch(request, row);
    return part ? g_strdup_printf("%s is stored as %s, but its %s does not match the audit log: "
                                  "the log was truncated, or the request was changed",
                                  request_id_text(*id).text, status_names[request->status], part)
                : NULL;
}

char *verify_requests(Db *db)
{
    char *mismatch = NULL;
    RequestId after = 0;
    for (int count = ROWS_PER_SNAPSHOT; count == ROWS_PER_SNAPSHOT; db_refresh_snapshot(db)) {
        g_autoptr(DbRows) rows = scan(db, after);
        for (count = 0; count < ROWS_PER_SNAPSHOT && !mismatch && rows_next(rows); count++)
            mismatch = check_row(rows, &after);
    }
    return mismatch;
}
