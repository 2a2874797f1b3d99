/* Tests of how earlier requests affect a new one: retries, duplicates, `recent` rules and track
 * records. */
#include "world.h"

#include "store/policy_facts.h"

#define BY_AMOUNT "actions:\n  X: {rules: [{when: {action.n: {lt: 10}}, then: allow, risk: low}]}"
#define REPEATS                                                                                   \
    "actions:\n  X: {risk: low, rules: [{when: {recent: {same: action.target, within: 30d, gte: " \
    "2}}, then: escalate}, {then: allow}]}"

static const char *route_for(const char *target, int n)
{
    expect_ok(submit(quoted("{'action':{'type':'X','target':%s,'n':%d}}", target, n)));
    return view_field("route");
}

START_TEST(resubmitting_the_same_body_returns_the_same_request)
{
    world_start(load(base_config(BY_AMOUNT)));
    submit("{'request_id':'r','action':{'type':'X','n':50},'expires_at':'2027-01-12T10:01:00Z','"
           "checkpoint':{'a':1,'b':2}}");
    RequestId first = world.request->id;
    advance_time(HOUR);
    ck_assert_str_eq(submit("{'checkpoint':{'b':2,'a':1},'kind':'AUTHORIZE','risk':null,'expires_"
                            "at':'2027-01-12T10:01:00Z',"
                            "'action':{'n':5e1,'type':'X'},'request_id':'r'}"),
                     "repeated");
    ck_assert_int_eq(world.request->id, first);
    expect("status", "expired");
    ck_assert_str_eq(
        submit(
            "{'request_id':'r','action':{'type':'X','n':50},'expires_at':'2027-01-12T10:01:00Z'}"),
        "request_id_reused");
    expect_ok(submit_as("other", "{'request_id':'r','action':{'type':'X'}}"));
}
END_TEST

START_TEST(resubmitting_a_rejected_action_repeats_the_rejection_and_sends_nothing)
{
    world_start(load(base_config(BY_AMOUNT)));
    route_for("'t'", 50);
    reject("ann");
    const char *sent = sql("SELECT count(*) FROM outbox");
    for (int i = 0; i < 20; i++) {
        jump(29 * SECOND);
        route_for("'t'", 50);
        ck_assert_str_eq(quoted("%s %s %s", view_field("reason"), view_field("decision.by.0"),
                                view_field("decision.comment")),
                         "rejected_by_person ann No.");
    }
    ck_assert_str_eq(sql("SELECT count(*) FROM outbox"), sent);
    jump(20 * SECOND);
    route_for("'t'", 50);
    expect("status", "pending");
}
END_TEST

START_TEST(a_smaller_request_for_a_pending_or_rejected_target_needs_a_person)
{
    world_start(load(base_config(BY_AMOUNT)));
    route_for("'Customer-7'", 50);
    const char *first = view_field("id");
    RequestId id = world.request->id;
    ck_assert_str_eq(route_for("' customer-7'", 1), "ask");
    expect("asked_before", first);
    cancel();
    ck_assert_str_eq(route_for("'customer-8'", 1), "allow");
    submit_as("other", "{'action':{'type':'X','target':'Customer-7','n':1}}");
    expect("route", "allow");

    select_request(id);
    reject("ann");
    jump(DAY - 1);
    ck_assert_str_eq(route_for("'Customer-7'", 1), "ask");
    cancel();
    jump(1);
    ck_assert_str_eq(route_for("'Customer-7'", 1), "allow");
}
END_TEST

START_TEST(a_rejected_edit_bars_both_versions)
{
    world_start(load(base_config("actions:\n  X: {approvals: 2, rules: [{when: {confidence: 1}, "
                                 "then: allow, risk: low}]}")));
    submit("{'action':{'type':'X','n':100}}");
    expect_ok(decide("ann", "{'decision':'modify','version':1,'changes':{'action.n':90}}"));
    reject("bob");
    for (int n = 90; n <= 100; n += 10) {
        submit(quoted("{'action':{'type':'X','n':%d},'confidence':1}", n));
        expect("reason", "rejected_by_person");
    }
}
END_TEST

START_TEST(cancellation_by_a_person_counts_as_a_rejection)
{
    world_start(load(base_config(BY_AMOUNT)));
    route_for("'t'", 50);
    expect_ok(command(event_parse_cancel, person("ann"), "{}"));
    ck_assert_str_eq(route_for("'t'", 1), "ask");
}
END_TEST

START_TEST(max_pending_counts_only_pending_requests)
{
    world_start(load(base_config("agents:\n  bot: {key: bot-agent-key-01234567890123, owner: oz, "
                                 "max_pending: 2}\n" BY_AMOUNT)));
    route_for("1", 50);
    route_for("2", 50);
    ck_assert_str_eq(submit("{'action':{'type':'X'}}"), "too_many_pending");
    approve("ann");
    route_for("3", 50);
}
END_TEST

START_TEST(recent_counts_live_requests_inside_its_window)
{
    world_start(load(base_config(REPEATS)));
    route_for("'t'", 1);
    jump(DAY);
    route_for("'t'", 2);
    cancel();
    ck_assert_str_eq(route_for("'t'", 3), "allow");
    ck_assert_str_eq(route_for("'u'", 3), "allow");
    ck_assert_str_eq(route_for("'t'", 4), "escalate");
    cancel();
    ck_assert_str_eq(route_for("'T '", 4), "escalate");
    assert_contains(view_field("message"), "could not judge recent");
    cancel();
    jump(29 * DAY);
    ck_assert_str_eq(route_for("'t'", 5), "allow");
}
END_TEST

START_TEST(a_new_recent_rule_is_unknown_until_older_requests_are_indexed)
{
    world_start(load(base_config(BY_AMOUNT)));
    route_for("'t'", 1);
    route_for("'t'", 2);
    world.config = load(base_config(REPEATS));
    history_activate_config(world.db, world.config);
    ck_assert_str_eq(route_for("'new'", 1), "escalate");
    world_reload(world.config);
    ck_assert_str_eq(route_for("'newer'", 1), "allow");
    ck_assert_str_eq(route_for("'t'", 3), "escalate");
    world_reload(load(base_config(BY_AMOUNT)));
    ck_assert_str_eq(sql("SELECT index_id FROM recent_values UNION SELECT id FROM recent_indexes"),
                     "");
}
END_TEST

static void submit_and_decide(int count, const char *decision)
{
    static int serial;
    for (; count; count--) {
        jump(SECOND);
        submit(quoted("{'action':{'type':'X','n':%d},'signals':['pii']}", serial++));
        expect_ok(decide("ann", quoted("{'version':1,'decision':%s}", decision)));
    }
}

START_TEST(a_track_record_rises_with_approvals_and_falls_with_edits_and_incidents)
{
    world_start(load(base_config(
        "actions:\n  X: {risk: low, rules: [{when: {track_record: {gte: 0.98}}, then: allow}]}")));
    submit_and_decide(19, "'approve'");
    ck_assert_str_eq(route_for("1", 1), "ask");
    submit_and_decide(1, "'approve'");
    ck_assert_str_eq(route_for("2", 1), "allow");
    submit_and_decide(1, "'modify','changes':{'action.m':1}");
    submit_and_decide(28, "'approve'");
    ck_assert_str_eq(route_for("3", 1), "ask");
    submit_and_decide(1, "'approve'");
    RequestId last = world.request->id;
    ck_assert_str_eq(route_for("4", 1), "allow"); /* 49 of 50 were approved. */
    select_request(last);
    ck_assert_str_eq(command(event_parse_incident, agent("bot"), "{'comment':'x'}"),
                     "not_entitled");
    expect_ok(command(event_parse_incident, person("eve"), "{'comment':'It went wrong.'}"));
    ck_assert_str_eq(route_for("5", 1), "ask");
    submit_and_decide(1, "'reject'");
    submit_and_decide(98, "'approve'");
    ck_assert_str_eq(route_for("6", 1), "allow"); /* The edit is no longer among the last 100. */
}
END_TEST

void add_history_tests(TCase *tests)
{
    tcase_add_test(tests, resubmitting_the_same_body_returns_the_same_request);
    tcase_add_test(tests, resubmitting_a_rejected_action_repeats_the_rejection_and_sends_nothing);
    tcase_add_test(tests, a_smaller_request_for_a_pending_or_rejected_target_needs_a_person);
    tcase_add_test(tests, a_rejected_edit_bars_both_versions);
    tcase_add_test(tests, cancellation_by_a_person_counts_as_a_rejection);
    tcase_add_test(tests, max_pending_counts_only_pending_requests);
    tcase_add_test(tests, recent_counts_live_requests_inside_its_window);
    tcase_add_test(tests, a_new_recent_rule_is_unknown_until_older_requests_are_indexed);
    tcase_add_test(tests, a_track_record_rises_with_approvals_and_falls_with_edits_and_incidents);
}
