#include "store/grants.h"

#include "store/clock.h"
#include "store/queries/acl_filter.h"
#include "store/requests.h"

enum { GRANTS_PER_PAGE = 200, MAX_PAGE_SIZE = 32 * 1024 * 1024 };

static void load_session_grants(Db *db, Facts *facts)
{
    g_autoptr(GArray) grants = g_array_new(FALSE, FALSE, sizeof(Grant));
    g_autoptr(DbRows) rows =
        db_query(db,
                 "SELECT id, scope_key, giver, generation, given_at, steady_until FROM grants"
                 " WHERE session_key = ?1 AND steady_until > ?2 ORDER BY id DESC",
                 db_key(&facts->grant_session_key), db_int(facts->as_of + facts->clock_set_back));
    while (rows_next(rows)) {
        Grant grant = {rows_int(rows, 0),
                       facts->grant_session_key,
                       .giver = arena_text(facts->arena, rows_text(rows, 2)),
                       rows_int(rows, 3),
                       rows_int(rows, 4),
                       rows_int(rows, 5)};
        if (rows_bytes(rows, 1, &grant.scope_key, sizeof grant.scope_key))
            g_array_append_val(grants, grant);
    }
    facts->grants =
        grants->len ? arena_copy(facts->arena, grants->data, grants->len * sizeof(Grant)) : NULL;
    facts->grant_count = (int)grants->len;
}

void grants_load_facts(Db *db, Facts *facts)
{
    if (facts->covering_grant)
        facts->has_grant_ended =
            !db_number(db, "SELECT 1 FROM grants WHERE id = ?1", db_int(facts->covering_grant));
    if (index_key_is_set(&facts->grant_session_key))
        load_session_grants(db, facts);
    if (facts->grant_count && facts->duplicate)
        facts->duplicate_at = db_number(db,
                                        "SELECT max(at) FROM (SELECT coalesce(closed_at, "
                                        "created_at) AS at FROM requests WHERE twin_key = ?1"
                                        " UNION ALL SELECT coalesce(closed_at, created_at) FROM "
                                        "requests WHERE edited_twin_key = ?1) AS duplicates",
                                        db_key(&facts->duplicate_key));
}

void grants_save(Db *db, const Transition *transition)
{
    const Grant *grant = transition->new_grant;
    const Request *request = transition->request;
    if (grant)
        db_run(db,
               "INSERT INTO grants (id, session_key, scope_key, giver, generation, given_at,"
               " steady_until, uses) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, 0)",
               db_int(grant->id), db_key(&grant->session_key), db_key(&grant->scope_key),
               db_text(grant->giver), db_int(grant->generation), db_int(grant->given_at),
               db_int(grant->steady_until));
    else if (request->covered_by && !transition->before)
        db_run(db, "UPDATE grants SET uses = uses + 1 WHERE id = ?1", db_int(request->covered_by));
    else if (request->grant_ended_at && !transition->before->grant_ended_at)
        db_run(db, "DELETE FROM grants WHERE id = ?1", db_int(request->id));
}

GArray *grants_active(Db *db, Instant steady_now)
{
    return rows_numbers(db_query(db, "SELECT id FROM grants WHERE steady_until > ?1 ORDER BY id",
                                 db_int(steady_now)));
}

GrantPage grants_list(Db *db, Arena *arena, const Config *config, Caller caller, RequestId after)
{
    AclFilter acl = acl_filter_for(arena, config, caller);
    GrantPage page = {.grants = ARENA_NEW(arena, ListedGrant, GRANTS_PER_PAGE)};
    Instant steady_now = clock_steady_now(db);
    g_autoptr(DbRows) rows =
        db_query(db,
                 "SELECT g.id, uses, agent, audience FROM grants g JOIN requests r ON r.id = g.id"
                 " WHERE g.id < ?1 AND steady_until > ?2 ORDER BY g.id DESC",
                 db_int(after ? after : INT64_MAX), db_int(steady_now));
    for (size_t size = 0; !page.next && rows_next(rows);) {
        if (!acl_filter_allows(&acl, rows_text(rows, 2), rows_text(rows, 3)))
            continue;
        if (page.count && (page.count == GRANTS_PER_PAGE || size > MAX_PAGE_SIZE)) {
            page.next = page.grants[page.count - 1].request->id;
            continue;
        }
        const Request *request = requests_load(db, rows_int(rows, 0), NULL);
        if (!request)
            continue;
        arena_adopt(arena, (void *)request, (GDestroyNotify)request_unref);
        size += submission_size(request->submission);
        page.grants[page.count++] = (ListedGrant){request, rows_int(rows, 1)};
    }
    return page;
}

void grants_prune(Db *db, Instant steady_now)
{
    db_run(db, "DELETE FROM grants WHERE steady_until < ?1", db_int(steady_now - DAY));
}
