/* Tests of audit queries (periods, advice, replay and search), and of sampling and the fair
 * queue. */
#include "world.h"

#include "audit/advice.h"
#include "audit/period.h"
#include "audit/replay.h"
#include "engine/fair_queue.h"
#include "store/requests.h"
#include "util/json_write.h"
#include "util/zone.h"

/* Each row: the typed text, its value as the start of a period, and its value as the end. The time
 * is 10:00 UTC on 12 January 2027, and the zone is Europe/London. */
static const char *const times[][3] = {
    {"2027-01-12", "2027-01-12T00:00:00Z", "2027-01-13T00:00:00Z"},
    {" 2026/7/4 ", "2026-07-03T23:00:00Z", "2026-07-04T23:00:00Z"},
    {"20260329", "2026-03-29T00:00:00Z", "2026-03-29T23:00:00Z"},
    {"2026-12", "2026-12-01T00:00:00Z", "2027-01-01T00:00:00Z"},
    {"JAN 5, 2027", "2027-01-05T00:00:00Z", "2027-01-06T00:00:00Z"},
    {"5 january 2027", "2027-01-05T00:00:00Z", "2027-01-06T00:00:00Z"},
    {"Yesterday", "2027-01-11T00:00:00Z", "2027-01-12T00:00:00Z"},
    {"2026-07-04 10:30", "2026-07-04T09:30:00Z", "2026-07-04T09:30:00Z"},
    {"2027-01-12t10:00:00+07:00", "2027-01-12T03:00:00Z", "2027-01-12T03:00:00Z"},
    {"2 days ago", "2027-01-10T10:00:00Z", "2027-01-10T10:00:00Z"},
    {"2027-13", "not a day", "not a day"},
    {"31 Feb 2027", "not a day", "not a day"},
    {"1.2.27", "day first", "day first"},
    {"30", "not a date", "not a date"},
    {"0000-01-01", "not a day", "not a day"},
    {"9999-12-31", "between", "between"},
};

START_TEST(period_bounds_parse_in_common_formats)
{
    g_autoptr(GTimeZone) london = zone_named("europe/london");
    for (PeriodEdge edge = EDGE_START; edge <= EDGE_END; edge++) {
        Instant read = 0;
        const char *error =
            period_read(times[_i][0], edge, london, at("2027-01-12T10:00:00Z"), &read);
        assert_contains(error ? error : instant_text(read).text, times[_i][1 + edge]);
    }
}
END_TEST

static const struct {
    int judged, approved, quick, incidents;
    const char *expected;
} advice[] = {
    {19, 19, 0, 0, "[]"},
    {100, 99, 0, 0, "[]"},
    {101, 100, 0, 0, "Consider `sample`"},
    {20, 20, 11, 0, "too quickly"},
    {20, 20, 0, 1, "before loosening"},
    {100, 70, 0, 0, "[]"},
    {100, 69, 0, 0, "only 69 of 100"},
};

START_TEST(advice_is_given_only_with_enough_evidence)
{
    Stats stats = {.approved = advice[_i].approved,
                   .incidents_after_person = advice[_i].incidents,
                   .traits = {[TRAIT_JUDGED] = advice[_i].judged,
                              [TRAIT_TOO_QUICK] = advice[_i].quick,
                              [TRAIT_INCIDENT] = advice[_i].incidents}};
    g_autoptr(GString) out = g_string_new("[");
    advice_put(out, "requests", &stats);
    assert_contains(g_string_append_c(out, ']')->str, advice[_i].expected);
}
END_TEST

#define HISTORY_RULES                                                                 \
    "actions:\n  X:\n    risk: low\n    rules:\n"                                     \
    "    - {when: {recent: {same: action.to, within: 2h, gte: 3}}, then: escalate}\n" \
    "    - {when: {track_record: {gte: 0.5}, action.n: {lt: 30}}, then: allow}\n"     \
    "    - {when: {action.n: {lt: 40}}, then: sample, rate: 50%}\n"                   \
    "    - {when: {action.n: {gte: 95}}, then: deny}\n"                               \
    "  Y: {}"

/* Submits random requests. Each may later be decided, edited, cancelled or reported as an
 * incident. */
static GArray *random_history(GRand *random, int steps)
{
    GArray *ids = arena_adopt(scratch, g_array_new(FALSE, FALSE, sizeof(RequestId)),
                              (GDestroyNotify)g_array_unref);
    for (int step = 0; step < steps; step++) {
        advance_time(g_rand_int_range(random, 1, 200) * SECOND);
        int choice = g_rand_int_range(random, 0, ids->len ? 20 : 1);
        if (choice < 10) {
            expect_ok(submit_as(
                choice % 4 ? "bot" : "other",
                quoted("{'action':{'type':'%s','target':%d,'to':%d,'n':%d},'confidence':%g}",
                       choice == 9 ? "Y" : "X", g_rand_int_range(random, 0, 200),
                       g_rand_int_range(random, 0, 15), g_rand_int_range(random, 0, 100),
                       g_rand_int_range(random, 0, 101) / 100.0)));
            g_array_append_val(ids, world.request->id);
            continue;
        }
        select_request(g_array_index(
            ids, RequestId,
            ids->len - 1 - (guint)g_rand_int_range(random, 0, (int)MIN(ids->len, 6))));
        if (choice < 16)
            approve(choice % 2 ? "ann" : "cat");
        else if (choice == 16)
            reject("cat");
        else if (choice == 17)
            decide("cat", quoted("{'decision':'modify','version':1,'changes':{'action.to':%d}}",
                                 step % 15));
        else if (choice == 18 && world.request->status == STATUS_PENDING)
            cancel();
        else
            command(event_parse_incident, person("eve"), "{'comment':'Bad.'}");
    }
    return ids;
}

static Replay replayed(const Config *policy)
{
    Replay replay = {0};
    Query query = {scratch, world.config, .acl = acl_filter_all, .now = world.now,
                   .given = json_read_own(scratch, "{}")};
    db_begin(world.db, DB_READ);
    ck_assert(replay_run(&replay, &query, policy, world.db, NULL));
    ck_assert(db_end(world.db, NULL));
    return replay;
}

/* This fails if the replay sees any request, edit or incident earlier or later than the service
 * did. */
START_TEST(a_replay_of_the_same_policy_changes_nothing)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(test_seed());
    world_start(load(base_config(HISTORY_RULES)));
    const GArray *ids = random_history(random, 1500);
    ck_assert_str_ne(sql("SELECT count(*) FROM versions WHERE terms LIKE '%\"allow\"%'"), "0");
    Replay same = replayed(load(base_config(HISTORY_RULES)));
    ck_assert_int_eq(same.replayed, ids->len);
    ck_assert_int_eq(same.changed, 0);
    ck_assert_int_gt(replayed(load(base_config("actions:\n  X: {}"))).changed, 0);
}
END_TEST

START_TEST(a_replay_detects_fewer_approvals_and_approval_on_expiry)
{
    world_start(load(base_config("actions:\n  X: {approvals: 2}\n  Y: {risk: low}")));
    submit("{'action':{'type':'X','n':1}}");
    reject("ann");
    submit("{'action':{'type':'X','n':2}}");
    approve("ann");
    reject("bob");
    submit("{'action':{'type':'Y'}}");
    Replay replay =
        replayed(load(base_config("actions:\n  X: {}\n  Y: {risk: low, on_expiry: approve}")));
    ck_assert_int_eq(replay.changed, 3);
    ck_assert_int_eq(replay.warnings, 1);
}
END_TEST

START_TEST(an_erased_request_still_counts_as_recent)
{
    const char *yaml = base_config("actions:\n  X: {risk: low, rules: [{when: {recent: {same: "
                                   "action.to, within: 1d, gte: 1}}, then: ask}, {then: allow}]}");
    world_start(load(yaml));
    submit("{'action':{'type':'X','to':1}}");
    expect_ok(run(event_new(EVENT_ERASE, (Caller){CALLER_NOBODY, NULL}, world.request->id), NULL));
    jump(SECOND);
    submit("{'action':{'type':'X','to':1}}");
    expect("status", "pending");
    ck_assert_int_eq(replayed(load(yaml)).changed, 0);
}
END_TEST

static bool should_find(const Search *search, const Request *request)
{
    int64_t confidence = confidence_scaled(submission_value(request->submission, "confidence"));
    IndexKey target = target_key(json_get(request->submission->action, "target"));
    return (!search->agent || g_str_equal(search->agent, request->agent)) &&
           (!search->folded_type ||
            g_str_equal(search->folded_type, request->submission->folded_type)) &&
           (!search->outcomes || search->outcomes & ONLY(request_outcome(request))) &&
           (!index_key_is_set(&search->target) ||
            memcmp(&target, &search->target, sizeof target) == 0) &&
           (!search->by_confidence ||
            (confidence >= search->min_confidence && confidence <= search->max_confidence)) &&
           request->created_at >= search->since &&
           (!search->until || request->created_at < search->until) &&
           (!search->person ||
            db_number(world.db, "SELECT 1 FROM audit WHERE request = ?1 AND actor = 'person:cat'",
                      db_int(request->id)));
}

static Search random_search(GRand *random, Instant first)
{
#define SOMETIMES(value, otherwise) (g_rand_int_range(random, 0, 3) ? (otherwise) : (value))
    int64_t min = g_rand_int_range(random, 0, 101) * (int64_t)(FULL_CONFIDENCE / 100);
    Instant since = first + g_rand_int_range(random, 0, 40) * HOUR;
    return (Search){.agent = SOMETIMES("other", NULL),
                    .person = SOMETIMES("cat", NULL),
                    .folded_type = SOMETIMES("x", NULL),
                    .target =
                        target_key(SOMETIMES(SOMETIMES(json_new_string(scratch, "7"), NULL), NULL)),
                    .outcomes = SOMETIMES(g_rand_int(random) % ONLY(OUTCOME_COUNT), 0),
                    .by_confidence = SOMETIMES(true, false),
                    .min_confidence = min,
                    .max_confidence = MIN(min + FULL_CONFIDENCE / 2, FULL_CONFIDENCE),
                    .since = SOMETIMES(since, 0),
                    .until = SOMETIMES(since + 9 * HOUR, 0)};
}

START_TEST(search_pages_hold_exactly_the_matches_even_if_the_clock_was_set_back)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(test_seed());
    world_start(load(base_config(HISTORY_RULES)));
    Instant first = world.now;
    GArray *ids = random_history(random, 1200);
    world.now = first;
    const GArray *more = random_history(random, 200);
    g_array_append_vals(ids, more->data, more->len);
    g_autoptr(GPtrArray) requests = g_ptr_array_new();
    for (guint i = ids->len; i-- > 0; g_ptr_array_add(requests, (void *)world.request))
        select_request(g_array_index(ids, RequestId, i));

    db_begin(world.db, DB_READ);
    for (int trial = 0; trial < 60; trial++) {
        Search search = random_search(random, first);
        g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(RequestId));
        for (RequestId before = INT64_MAX; before;) {
            g_autoptr(GArray) page =
                search_page(world.db, &acl_filter_all, &search, &before, trial % 2 ? 500 : 23);
            g_array_append_vals(found, page->data, page->len);
        }
        guint count = 0;
        for (guint i = 0; i < requests->len; i++) {
            const Request *request = requests->pdata[i];
            if (should_find(&search, request))
                ck_assert_msg(count < found->len &&
                                  g_array_index(found, RequestId, count++) == request->id,
                              "trial %d", trial);
        }
        ck_assert_uint_eq(found->len, count);
    }
    ck_assert(db_end(world.db, NULL));
}
END_TEST

START_TEST(cancelling_and_resubmitting_does_not_avoid_sampling)
{
    world_start(
        load(base_config("actions:\n  X: {risk: low, rules: [{then: sample, rate: 50%}]}")));
    do
        submit("{'action':{'type':'X'}}");
    while (world.request->status != STATUS_PENDING);
    for (int i = 0; i < 30; i++) {
        expect_ok(cancel());
        submit("{'action':{'type':'X'}}");
        expect("status", "pending");
    }
}
END_TEST

START_TEST(the_fair_queue_serves_callers_round_robin)
{
    FairQueue queue = fair_queue_new();
    FOR_EACH_NAME(name, NAMES("a", "a", "a", "b", "a", "c", "b"))
        fair_queue_push(
            &queue,
            arena_copy(scratch,
                       &(Command){.event = arena_adopt(
                                      scratch, event_new(EVENT_CANCEL, agent(name), queue.length),
                                      (GDestroyNotify)event_free)},
                       sizeof(Command)));
    g_autoptr(GString) order = g_string_new(NULL);
    while (queue.length)
        g_string_append_printf(order, "%d", (int)fair_queue_pop(&queue)->event->id);
    ck_assert_str_eq(order->str, "0351624");
    fair_queue_clear(&queue);
}
END_TEST

void add_audit_tests(TCase *tests)
{
    ADD_TABLE(tests, period_bounds_parse_in_common_formats, times);
    ADD_TABLE(tests, advice_is_given_only_with_enough_evidence, advice);
    tcase_add_test(tests, a_replay_of_the_same_policy_changes_nothing);
    tcase_add_test(tests, search_pages_hold_exactly_the_matches_even_if_the_clock_was_set_back);
    tcase_add_test(tests, cancelling_and_resubmitting_does_not_avoid_sampling);
    tcase_add_test(tests, the_fair_queue_serves_callers_round_robin);
    tcase_add_test(tests, a_replay_detects_fewer_approvals_and_approval_on_expiry);
    tcase_add_test(tests, an_erased_request_still_counts_as_recent);
}
