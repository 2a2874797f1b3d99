/* Tests of permissions: redeeming a token and reporting the execution. */
#include "world.h"

#define PLAIN "actions:\n  X: {risk: medium}"

static const char *token;

static void start_approved(const char *config)
{
    world_start(load(base_config(config)));
    expect_ok(submit("{'action':{'type':'X','id':9007199254740993,'n':1.5}}"));
    if (g_str_equal(view_field("status"), "pending"))
        expect_ok(approve("ann"));
    token = view_field("token");
}

static const char *report(const char *name, const char *status)
{
    return command(event_parse_execution, agent(name),
                   quoted("{'status':'%s','result':{'ok':1}}", status));
}

START_TEST(a_token_redeems_once_for_exactly_its_action)
{
    start_approved(PLAIN);
    FOR_EACH_NAME(action, NAMES("{'type':'X','id':9007199254740992,'n':1.5}",
                                "{'type':'x','id':9007199254740993,'n':1.5}",
                                "{'type':'X','id':9007199254740993,'n':1.5,'more':null}"))
        ck_assert_str_eq(redeem_with("bot", token, action, NULL), "action_mismatch");
    expect_ok(redeem_with("bot", token, "{'n':1.50,'type':'X','id':9007199254740993}", NULL));
    ck_assert_str_eq(redeem(), "already_redeemed");
    ck_assert_str_eq(cancel(), "already_redeemed");
}
END_TEST

START_TEST(only_the_requesting_agent_or_a_named_executor_can_redeem)
{
    start_approved(PLAIN);
    ck_assert_str_eq(redeem_with("other", token, view_field("action"), NULL), "forbidden");
    expect_ok(redeem_with("runner", token, view_field("action"), NULL));
    ck_assert_str_eq(report("bot", "succeeded"), "forbidden");
    expect_ok(report("runner", "succeeded"));
}
END_TEST

START_TEST(a_redemption_can_be_retried_until_the_execution_is_reported)
{
    start_approved(PLAIN);
    ck_assert_str_eq(report("bot", "failed"), "not_redeemed");
    expect_ok(redeem_with("bot", token, view_field("action"), "e1"));
    ck_assert_str_eq(redeem_with("bot", token, view_field("action"), "e1"), "repeated");
    ck_assert_str_eq(redeem_with("bot", token, view_field("action"), "e2"), "already_redeemed");
    ck_assert_str_eq(redeem_with("runner", token, view_field("action"), "e1"), "already_redeemed");
    expect_ok(report("bot", "Failed"));
    ck_assert_str_eq(report("bot", "Failed"), "repeated");
    ck_assert_str_eq(report("bot", "succeeded"), "already_reported");
    ck_assert_str_eq(redeem_with("bot", token, view_field("action"), "e1"), "already_redeemed");
    expect("execution", "failed");
}
END_TEST

START_TEST(a_token_expires_after_its_ttl)
{
    start_approved(PLAIN);
    jump(30 * MINUTE - 1);
    expect_ok(redeem_with("bot", token, view_field("action"), "e1"));
    jump(1);
    ck_assert_str_eq(redeem_with("bot", token, view_field("action"), "e1"), "token_expired");
}
END_TEST

START_TEST(cancelling_voids_the_token)
{
    start_approved(PLAIN);
    expect_ok(cancel());
    expect("token", "null");
    ck_assert_str_eq(redeem_with("bot", token, view_field("action"), NULL), "not_approved");
}
END_TEST

#define ALLOWED "actions:\n  X: {risk: low, rules: [{then: allow}]}"

static const char *const reloads[][3] = {
    {PLAIN, PLAIN "\n  Y: {}", "ok"},
    {PLAIN, ALLOWED, "ok"},
    {ALLOWED, ALLOWED "\n  Y: {}", "ok"},
    {PLAIN, "groups:\n  leads: {people: [bob]}\n" PLAIN, "approver_not_entitled"},
    {PLAIN, "actions:\n  X: {risk: medium, approvals: 2}", "policy_changed"},
    {PLAIN, "actions:\n  X: {risk: medium, ladder: finance}", "policy_changed"},
    {PLAIN, "actions:\n  X: {risk: medium, decide_via: [web]}", "policy_changed"},
    {PLAIN, "actions:\n  X: {risk: medium, token_ttl: 1m}", "policy_changed"},
    {PLAIN, "actions:\n  X: {risk: medium, rules: [{then: escalate}]}", "policy_changed"},
    {PLAIN, "actions:\n  X: {risk: medium, rules: [{then: takeover}]}", "policy_changed"},
    {PLAIN, "actions:\n  X: {rules: [{then: deny}]}", "policy_changed"},
    {PLAIN, "actions:\n  X: {risk: high}", "policy_changed"},
    {ALLOWED, "actions:\n  X: {risk: low}", "policy_changed"},
    {ALLOWED, "", "policy_changed"},
};

START_TEST(redeem_checks_people_and_policy_again)
{
    start_approved(reloads[_i][0]);
    jump(MINUTE);
    world_reload(load(base_config(reloads[_i][1])));
    ck_assert_str_eq(redeem(), reloads[_i][2]);
}
END_TEST

START_TEST(later_requests_do_not_void_a_permission)
{
    const char *policy = "actions:\n  X: {risk: low, rules: [{when: {recent: {same: action.n, "
                         "within: 1d, gte: 1}}, then: deny}, {then: allow}]}";
    start_approved(policy);
    RequestId first = world.request->id;
    world_reload(load(base_config(ALLOWED)));
    submit("{'action':{'type':'X','n':1.5}}");
    world_reload(load(base_config(arena_printf(scratch, "%s\n  Y: {}", policy))));
    select_request(first);
    expect_ok(redeem());
}
END_TEST

void add_permission_tests(TCase *tests)
{
    tcase_add_test(tests, a_token_redeems_once_for_exactly_its_action);
    tcase_add_test(tests, only_the_requesting_agent_or_a_named_executor_can_redeem);
    tcase_add_test(tests, a_redemption_can_be_retried_until_the_execution_is_reported);
    tcase_add_test(tests, a_token_expires_after_its_ttl);
    tcase_add_test(tests, cancelling_voids_the_token);
    ADD_TABLE(tests, redeem_checks_people_and_policy_again, reloads);
    tcase_add_test(tests, later_requests_do_not_void_a_permission);
}
