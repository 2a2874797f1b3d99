#include "record/replay.h"

#include "base/problem.h"
#include "core/policy.h"
#include "store/hindsight.h"
#include "store/history.h"
#include "store/requests.h"

enum { ROWS_A_BREATH = 2000, MOST_CHANGES = 1000 };

const char *const fate_names[] = {"allowed", "asked", "denied", NULL};

typedef struct {
    Replay *replay;
    const Query *query;
    const Config *policy;
    Db *db;
    Hindsight *hindsight;
    GHashTable *changes; /* By what makes each its own kind. */
} Run;

Treatment treatment_under(const Terms *terms, const Submission *submission)
{
    if (!terms->needs_person)
        return (Treatment){terms->route,
                           .fate = terms->route == ROUTE_DENY ? FATE_DENIED : FATE_ALLOWED};
    return (Treatment){terms->route, FATE_ASKED, terms->handling.approvals,
                       terms_may_lapse_into_approval(terms, submission)};
}

static int number_of(Treatment treatment)
{
    return ((treatment.approvals * 2 + treatment.may_lapse) * 4 + (int)treatment.fate) * 8 +
           (int)treatment.route;
}

static bool was_unwanted(const Request *request)
{
    Ending ending = request_ending(request);
    return request->incident_at || request->version > 1 || ending == ENDING_REJECTED_BY_PERSON ||
           ending == ENDING_TAKEN_OVER || request->reason == REASON_CANCELLED_BY_PERSON;
}

static void note_change(Run *run, const Request *first, const Terms *terms)
{
    Arena *arena = run->query->arena;
    const char *type = first->submission->folded_type;
    Change change = {type ? type : kind_names[first->submission->kind],
                     treatment_under(&first->terms, first->submission),
                     treatment_under(terms, first->submission), terms->rule, .example = first->id};
    if (number_of(change.was) == number_of(change.would_be))
        return;
    run->replay->changed++;
    g_autofree char *key =
        g_strdup_printf("%d %d %s\n%s", number_of(change.was), number_of(change.would_be),
                        change.type, change.rule ? change.rule : "");
    Change *known = g_hash_table_lookup(run->changes, key);
    if (!known && g_hash_table_size(run->changes) < MOST_CHANGES) {
        change.type = arena_text(arena, change.type);
        known = arena_copy(arena, &change, sizeof change);
        g_hash_table_insert(run->changes, g_steal_pointer(&key), known);
        g_ptr_array_add(run->replay->changes, known);
    }
    if (known)
        known->count++;
}

/* `first` is the request with its first version. */
static bool judge(Run *run, const Request *request, const Request *first, GError **error)
{
    Replay *replay = run->replay;
    g_autoptr(Facts) facts = facts_new();
    facts_ask_history(facts, run->policy, first->submission, first->id, first->terms.judged_at);
    facts->is_replay = true;
    facts->twin = first->terms.twin;
    if (!history_answer(run->db, facts, error))
        return false;
    hindsight_answer(run->hindsight, facts);
    Terms terms = policy_judge(run->policy, facts, (uint32_t)first->terms.draw, NULL);

    replay->replayed++;
    replay->reviews += request->reviews;
    if (!terms.needs_person)
        replay->reviews_saved += request->reviews;
    else if (!first->terms.needs_person)
        replay->reviews_added += terms.handling.approvals;
    else if (request->reviews && status_permits(request->status)) {
        int more = terms.handling.approvals - first->terms.handling.approvals;
        *(more > 0 ? &replay->reviews_added : &replay->reviews_saved) += ABS(more);
    }
    note_change(run, first, &terms);
    /* With fewer needed, those who came before the one who refused would have been enough. */
    int needed = terms.handling.approvals;
    bool is_outvoted = terms.route <= ROUTE_ESCALATE && needed < first->terms.handling.approvals &&
                       request->reviews > needed;
    if ((terms.route <= ROUTE_SAMPLE || is_outvoted) && was_unwanted(request)) {
        replay->warnings++;
        if (replay->warn)
            replay->warn(request, &terms, replay->data);
    }
    return true;
}

static bool is_sought(const Search *search, const Request *request)
{
    return !request->is_handoff && request->created_at >= search->since &&
           (!search->until || request->created_at < search->until) &&
           (!search->agent || g_str_equal(search->agent, request->agent)) &&
           (!search->folded_type ||
            g_strcmp0(search->folded_type, request->submission->folded_type) == 0);
}

/* Goes through its versions, last first: each counted as recent until the next was made. */
static bool take(Run *run, const Request *request, GError **error)
{
    bool is_wanted = is_sought(&run->query->search, request);
    run->replay->erased += is_wanted && request->erased_at;
    if (request->erased_at) {
        hindsight_add_erased(run->hindsight, run->policy, run->db);
        return true;
    }
    Instant until = request_counts_as_recent(request) ? NEVER : request->closed_at;
    for (int number = request->version;; number--) {
        g_autoptr(RequestRef) version = number == request->version
                                            ? request_ref(request)
                                            : requests_load_version(run->db, request, number);
        if (!version)
            return fail(error, PROBLEM_UNAVAILABLE, "The stored request %s is damaged.",
                        request_id_text(request->id).text);
        if (number == 1 && is_wanted && !judge(run, request, version, error))
            return false;
        if (request->submission->kind == KIND_AUTHORIZE)
            hindsight_add(run->hindsight, run->policy, version, until);
        if (number == 1)
            return true;
        until = version->terms.judged_at;
    }
}

static bool walk(Run *run, GError **error)
{
    /* Only `recent` needs what came before the times that were asked for. */
    RequestId after =
        run->policy->watches->len ? 0 : MAX(request_id_at(run->query->search.since) - 1, 0);
    int64_t total = run->replay->progress ? requests_count_after(run->db, after) : 0;
    int64_t done = 0;
    for (int count = ROWS_A_BREATH; count == ROWS_A_BREATH; db_breathe(run->db)) {
        g_autoptr(DbRows) rows = requests_scan(run->db, after);
        for (count = 0; count < ROWS_A_BREATH && rows_next(rows); count++) {
            g_autoptr(RequestRef) request = requests_read(rows, error);
            if (!request || !take(run, request, error))
                return false;
            after = request->id;
        }
        if (run->replay->progress)
            run->replay->progress(done += count, total);
    }
    return true;
}

static int commonest_first(const void *a, const void *b)
{
    int64_t first = (*(const Change *const *)a)->count;
    int64_t second = (*(const Change *const *)b)->count;
    return (first < second) - (first > second);
}

bool replay_run(Replay *replay, Query *query, const Config *policy, Db *db, GError **error)
{
    g_autoptr(GHashTable) changes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    replay->changes =
        arena_adopt(query->arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
    Run run = {
        replay, query, policy, db, query_read(query, db, error) ? hindsight_new(error) : NULL,
        changes};
    if (!run.hindsight)
        return false;
    bool has_walked = walk(&run, error);
    g_ptr_array_sort(replay->changes, commonest_first);
    return hindsight_close(run.hindsight, has_walked ? error : NULL) && has_walked;
}
