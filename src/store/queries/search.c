#include "store/queries/search.h"

/* As in the index. */
#define BAND "(confidence / 50000000)"
enum {
    BAND_WIDTH = 50000000,
    WINDOW = 1500,
    MAX_WINDOWS = 12,
    MAX_NAMES = 300,
    ROWS_A_BREATH = 50000
};

/* One range of one index, in order of id. Its value is ?1, and its ids are from ?2 to below ?3. */
typedef struct {
    const char *reach; /* The id that is WINDOW away from ?3. */
    const char *matches;
} Index;

#define FILTERS                                                                             \
    " AND (?4 IS NULL OR agent || '' = ?4) AND (?5 IS NULL OR type || '' = ?5)"             \
    " AND (?6 IS NULL OR target_key = ?6) AND (?7 IS NULL OR confidence BETWEEN ?7 AND ?8)" \
    " AND created_at + 0 BETWEEN ?9 AND ?10 AND (?11 IS NULL OR (SELECT 1 FROM audit"       \
    " WHERE actor >= 'person:' AND actor = ?11 AND request = id LIMIT 1) = 1)"
#define IN_RANGE(id) id " >= ?2 AND " id " < ?3"
#define INDEX(test)                                                                                \
    {                                                                                              \
        "SELECT id FROM requests WHERE " test                                                      \
        " AND " IN_RANGE("id") " ORDER BY id DESC LIMIT 1 OFFSET ?4",                              \
            "SELECT id, agent, audience, outcome FROM requests WHERE " test " AND " IN_RANGE("id") \
                FILTERS " ORDER BY id DESC"                                                        \
    }
#define ACTS_OF_PERSON "FROM audit WHERE actor >= 'person:' AND actor = ?1 AND " IN_RANGE("request")

static const Index by_id = INDEX("?1 IS NULL");
static const Index by_agent = INDEX("agent = ?1");
static const Index by_type = INDEX("type = ?1");
static const Index by_target = INDEX("target_key = ?1");
static const Index by_ending = INDEX("outcome = ?1");
static const Index by_band = INDEX("confidence IS NOT NULL AND " BAND " = ?1");
static const Index by_person = {
    "SELECT request " ACTS_OF_PERSON " ORDER BY request DESC LIMIT 1 OFFSET ?4",
    /* With IN, PostgreSQL would walk every request. */
    "SELECT id, agent, audience, outcome FROM (SELECT DISTINCT request AS acted " ACTS_OF_PERSON
    " ORDER BY request DESC) AS acts CROSS JOIN requests WHERE id = acted" FILTERS
    " ORDER BY acted DESC"};

/* A way to all the requests that pass one filter: the ranges of an index that they are in. */
typedef struct {
    const Index *index;
    const DbValue *values;
    int count;
} Path;

typedef struct {
    Db *db;
    Arena *arena;
    const AclFilter *acl;
    const Search *search;
    const char *actor;
    RequestId lowest;
    GArray *paths;
} SearchScan;

static const char *actor_of(Arena *arena, const char *person)
{
    return person ? arena_printf(arena, "person:%s", person) : NULL;
}

/* The id that all made before `until` are below. */
static RequestId end_of(Db *db, Instant until)
{
    if (!until)
        return INT64_MAX;
    RequestId ahead = db_number(db,
                                "SELECT max(id + 0) FROM requests"
                                " WHERE id / 1048576 > created_at + 1000 AND created_at < ?1",
                                db_int(until));
    return MAX(ahead + 1, request_id_at(until + 2 * SECOND));
}

static Outcome ending_at(DbRows *row, int column)
{
    const char *name = rows_text(row, column);
    Outcome outcome = OUTCOME_COUNT - 1;
    while (outcome > OUTCOME_PENDING &&
           !(*name == *outcome_names[outcome] && g_str_equal(name, outcome_names[outcome])))
        outcome--;
    return outcome;
}

static void add_path(SearchScan *hunt, const Index *index, const DbValue *values, int count)
{
    Path path = {index, arena_copy(hunt->arena, values, sizeof *values * (size_t)count), count};
    g_array_append_val(hunt->paths, path);
}

static void find_paths(SearchScan *hunt)
{
    const Search *search = hunt->search;
    const char *agent = search->agent ? search->agent : hunt->acl->agent;
    const struct {
        const Index *index;
        DbValue value;
    } single[] = {{&by_target, db_key(&search->target)},
                  {&by_person, db_text(hunt->actor)},
                  {&by_type, db_text(search->folded_type)},
                  {&by_agent, db_text(agent)}};
    FOR_EACH(each, single, G_N_ELEMENTS(single))
        if (!each->value.is_null)
            add_path(hunt, each->index, &each->value, 1);

    DbValue values[MAX(OUTCOME_COUNT, FULL_CONFIDENCE / BAND_WIDTH + 1)];
    int count = 0;
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        if (search->outcomes & ONLY(outcome))
            values[count++] = db_text(outcome_names[outcome]);
    if (count)
        add_path(hunt, &by_ending, values, count);
    count = 0;
    for (int64_t band = search->min_confidence / BAND_WIDTH;
         search->by_confidence && band <= search->max_confidence / BAND_WIDTH; band++)
        values[count++] = db_int(band);
    if (count)
        add_path(hunt, &by_band, values, count);
    if (!hunt->paths->len)
        add_path(hunt, &by_id, (DbValue[]){db_text(NULL)}, 1);
}

/* How far back a window's worth of this path goes. */
static RequestId reach_of(const SearchScan *hunt, const Path *path, RequestId before)
{
    RequestId reach = hunt->lowest;
    FOR_EACH(value, path->values, path->count) {
        RequestId found = db_number(hunt->db, path->index->reach, *value, db_int(reach),
                                    db_int(before), db_int(WINDOW / path->count));
        reach = MAX(reach, found);
    }
    return reach;
}

static void gather(const SearchScan *hunt, const Path *path, RequestId from, RequestId before,
                   int limit, GArray *ids)
{
    const Search *search = hunt->search;
    FOR_EACH(value, path->values, path->count) {
        g_autoptr(DbRows) rows =
            db_scan(hunt->db, path->index->matches, *value, db_int(from), db_int(before),
                    db_text(search->agent), db_text(search->folded_type), db_key(&search->target),
                    db_int_if(search->by_confidence, search->min_confidence),
                    db_int(search->max_confidence), db_int(search->since),
                    db_int(search->until ? search->until - 1 : NEVER), db_text(hunt->actor));
        for (int taken = 0; taken < limit && rows_next(rows);) {
            if (acl_filter_allows(hunt->acl, rows_text(rows, 1), rows_text(rows, 2)) &&
                (!search->outcomes || search->outcomes & ONLY(ending_at(rows, 3)))) {
                g_array_append_vals(ids, &(RequestId){rows_int(rows, 0)}, 1);
                taken++;
            }
        }
    }
}

static int newest_first(const void *a, const void *b)
{
    return (*(const RequestId *)a < *(const RequestId *)b) -
           (*(const RequestId *)a > *(const RequestId *)b);
}

/* Neither database knows which filter is the rarest here and now, so each window measures that. */
static RequestId search_window(const SearchScan *hunt, RequestId before, int limit, GArray *ids)
{
    const Path *paths = &g_array_index(hunt->paths, Path, 0);
    const Path *best = paths;
    RequestId from = reach_of(hunt, best, before);
    for (guint i = 1; i < hunt->paths->len && from > hunt->lowest; i++) {
        RequestId reach = reach_of(hunt, &paths[i], before);
        best = reach < from ? &paths[i] : best;
        from = MIN(from, reach);
    }
    gather(hunt, best, from, before, limit, ids);
    return from;
}

GArray *search_page(Db *db, const AclFilter *acl, const Search *search, RequestId *before,
                    int limit)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GArray) paths = g_array_new(FALSE, FALSE, sizeof(Path));
    SearchScan hunt = {db,
                       arena,
                       acl,
                       search,
                       actor_of(arena, search->person),
                       MAX(request_id_at(search->since), search->id),
                       paths};
    find_paths(&hunt);
    RequestId end = end_of(db, search->until);
    *before = MIN(*before, search->id && search->id < end ? search->id + 1 : end);

    GArray *ids = g_array_new(FALSE, FALSE, sizeof(RequestId));
    for (int left = MAX_WINDOWS; left && hunt.lowest < *before && (int)ids->len <= limit; left--)
        *before = search_window(&hunt, *before, limit + 1, ids);
    g_array_sort(ids, newest_first);
    if ((int)ids->len > limit)
        *before = g_array_index(g_array_set_size(ids, (guint)limit), RequestId, limit - 1);
    else if (*before <= hunt.lowest)
        *before = 0;
    return ids;
}

void search_summaries(Db *db, const AclFilter *acl, const Search *search,
                      void (*take)(const Summary *summary, void *data), void *data)
{
    RequestId end = end_of(db, search->until);
    RequestId from = request_id_at(search->since);
    for (int count = ROWS_A_BREATH; count == ROWS_A_BREATH; db_refresh_snapshot(db)) {
        g_autoptr(DbRows) rows = db_scan(db,
                                         "SELECT id, agent, type, created_at, closed_at, outcome,"
                                         " traits, reviews, handoff, audience"
                                         " FROM requests WHERE id >= ?1 AND id < ?2 ORDER BY id",
                                         db_int(from), db_int(end));
        for (count = 0; count < ROWS_A_BREATH && rows_next(rows); count++) {
            Summary summary = {rows_text(rows, 1),     rows_text(rows, 2),
                               rows_int(rows, 3),      rows_int(rows, 4),
                               ending_at(rows, 5),     (EnumSet)rows_int(rows, 6),
                               (int)rows_int(rows, 7), rows_text(rows, 8)};
            from = rows_int(rows, 0) + 1;
            if (summary.created_at >= search->since && summary.created_at < search->until &&
                (!search->agent || g_str_equal(search->agent, summary.agent)) &&
                (!search->folded_type || g_strcmp0(search->folded_type, summary.type) == 0) &&
                (acl->sees_all || acl_filter_allows(acl, summary.agent, rows_text(rows, 9))))
                take(&summary, data);
        }
    }
}

static Names walk_names(Db *db, Arena *arena, const char *next)
{
    const char **names = ARENA_NEW(arena, const char *, MAX_NAMES + 1);
    for (int count = 0; count < MAX_NAMES; count++) {
        g_autoptr(DbRows) row = db_query(db, next, db_text(count ? names[count - 1] : ""));
        names[count] = rows_next(row) ? arena_text(arena, rows_text(row, 0)) : NULL;
        if (!names[count])
            break;
    }
    return names;
}

Names search_agents(Db *db, Arena *arena)
{
    return walk_names(db, arena, "SELECT min(agent) FROM requests WHERE agent > ?1");
}

Names search_types(Db *db, Arena *arena)
{
    return walk_names(db, arena, "SELECT min(type) FROM requests WHERE type > ?1");
}

bool search_knows_person(Db *db, const char *person)
{
    g_autoptr(Arena) arena = arena_new();
    return db_number(db, "SELECT 1 FROM audit WHERE actor >= 'person:' AND actor = ?1 LIMIT 1",
                     db_text(actor_of(arena, person)));
}

bool search_knows_type(Db *db, const char *folded_type)
{
    return db_number(db, "SELECT 1 FROM requests WHERE type = ?1 LIMIT 1", db_text(folded_type));
}
