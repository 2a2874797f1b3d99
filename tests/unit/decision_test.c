/* Tests of who may decide a request, and of how votes lead to an outcome. */
#include "world.h"

static void start(const char *config, const char *request)
{
    world_start(load(base_config(config)));
    expect_ok(submit(request));
}

#define ONE_APPROVAL "actions:\n  X: {}"
#define TWO_APPROVALS "actions:\n  X: {approvals: 2}"
#define REQUEST(fields) "{'action':{'type':'X'}" fields "}"
#define DECISION(decision) "{'decision':'" decision "','version':1}"

static const struct {
    const char *config;
    const char *request;
    const char *who;
    const char *body;
    const char *result_code;
    const char *status;
} votes[] = {
    {ONE_APPROVAL, REQUEST(""), "ann", DECISION("APPROVE"), "ok", "approved"},
    {ONE_APPROVAL, REQUEST(""), "dan", DECISION("approve"), "ok", "approved"},
    {ONE_APPROVAL, REQUEST(""), "ann", DECISION("reject"), "ok", "rejected"},
    {ONE_APPROVAL, REQUEST(""), "eve", DECISION("approve"), "not_entitled", "pending"},
    {ONE_APPROVAL, REQUEST(""), "gone", DECISION("approve"), "not_entitled", "pending"},
    {ONE_APPROVAL, REQUEST(""), "ann", "{'decision':'approve','version':2}", "stale_version",
     "pending"},
    {ONE_APPROVAL, REQUEST(""), "ann", "{'decision':'approve'}", "invalid_field", "pending"},
    {ONE_APPROVAL, REQUEST(""), "ann", "{'version':1}", "invalid_field", "pending"},
    {ONE_APPROVAL, REQUEST(""), "ann",
     "{'decision':'approve','version':1,'changes':{'action.n':1}}", "invalid_field", "pending"},
    {ONE_APPROVAL, REQUEST(",'on_behalf_of':'ANN'"), "ann", DECISION("approve"), "not_entitled",
     "pending"},
    {ONE_APPROVAL, REQUEST(",'on_behalf_of':' Ann@Example.com'"), "ann", DECISION("approve"),
     "not_entitled", "pending"},
    {ONE_APPROVAL, REQUEST(",'on_behalf_of':'ann'"), "bob", DECISION("approve"), "ok", "approved"},
    {ONE_APPROVAL, REQUEST(",'options':['modify']"), "ann", DECISION("approve"), "not_offered",
     "pending"},
    {ONE_APPROVAL, REQUEST(",'options':[]"), "ann", DECISION("reject"), "ok", "rejected"},
    /* The policy does not list the action, so the request is escalated past Ann's step. */
    {"", REQUEST(""), "ann", DECISION("approve"), "not_entitled", "pending"},
    {"", REQUEST(""), "cat", DECISION("approve"), "ok", "approved"},
    {"actions:\n  X: {decide_via: [web]}", REQUEST(""), "ann", DECISION("approve"), "not_entitled",
     "pending"},
    {"actions:\n  X: {ladder: own}", REQUEST(""), "oz", DECISION("approve"), "ok", "approved"},
    {"groups:\n  leads: {people: [ann, oz]}\n" ONE_APPROVAL, REQUEST(""), "oz", DECISION("approve"),
     "not_entitled", "pending"},

    /* Each kind of request accepts only its own decisions. */
    {ONE_APPROVAL, REQUEST(""), "ann", DECISION("accept"), "not_offered", "pending"},
    {ONE_APPROVAL, REQUEST(""), "ann", DECISION("take_over"), "not_offered", "pending"},
    {ONE_APPROVAL, REQUEST(",'kind':'review'"), "ann", DECISION("approve"), "not_offered",
     "pending"},
    {ONE_APPROVAL, REQUEST(",'kind':'review'"), "ann", DECISION("accept"), "ok", "accepted"},
    {ONE_APPROVAL, REQUEST(",'kind':'review'"), "ann",
     "{'decision':'modify','version':1,'changes':{'action.n':1}}", "ok", "revised"},
    {ONE_APPROVAL, REQUEST(",'kind':'takeover'"), "ann", DECISION("approve"), "not_offered",
     "pending"},
    {ONE_APPROVAL, REQUEST(",'kind':'takeover'"), "ann", DECISION("resume"), "ok", "resumed"},
    {ONE_APPROVAL, REQUEST(",'kind':'takeover'"), "ann", DECISION("take over"), "ok", "taken_over"},
    {ONE_APPROVAL, REQUEST(",'kind':'clarify','question':'?'"), "ann", DECISION("answer"),
     "invalid_field", "pending"},
    {ONE_APPROVAL, REQUEST(",'kind':'clarify','question':'?'"), "ann",
     "{'decision':'answer','version':1,'answer':'yes'}", "ok", "answered"},
    {"actions:\n  X: {rules: [{then: takeover}]}", REQUEST(""), "ann", DECISION("approve"),
     "not_offered", "pending"},
    {"actions:\n  X: {rules: [{then: takeover}]}", REQUEST(",'options':['approve']"), "ann",
     DECISION("take_over"), "ok", "taken_over"},
};

START_TEST(only_an_entitled_person_decides_and_only_as_offered)
{
    start(votes[_i].config, votes[_i].request);
    ck_assert_str_eq(decide(votes[_i].who, votes[_i].body), votes[_i].result_code);
    expect("status", votes[_i].status);
    ck_assert_int_eq(!g_str_equal(view_field("token"), "null"),
                     g_str_equal(votes[_i].status, "approved"));
}
END_TEST

static const struct {
    const char *risk, *body;
    DecisionVia via;
    bool is_signed_in, is_in_batch;
    const char *status;
} sign_in_cases[] = {
    {"high", DECISION("approve"), VIA_LINK, false, false, "pending"},
    {"high", "{'decision':'modify','version':1,'changes':{'action.n':1}}", VIA_LINK, false, false,
     "pending"},
    {"high", DECISION("reject"), VIA_LINK, false, false, "rejected"},
    {"high", DECISION("approve"), VIA_LINK, true, false, "approved"},
    {"high", DECISION("approve"), VIA_WEB, true, true, "pending"},
    {"medium", DECISION("approve"), VIA_LINK, false, false, "approved"},
    {"medium", DECISION("approve"), VIA_WEB, true, true, "approved"},
};

START_TEST(a_high_risk_approval_needs_a_sign_in_and_cannot_be_batched)
{
    start(arena_printf(scratch, "actions:\n  X: {risk: %s}", sign_in_cases[_i].risk), REQUEST(""));
    g_autoptr(Arena) arena = arena_new();
    const Json *body = json_read_own(
        arena, g_strdelimit((char *)arena_text(arena, sign_in_cases[_i].body), "'", '"'));
    Event *event = event_parse_decision(person("ann"), world.request->id, arena, body, NULL);
    event->via = sign_in_cases[_i].via;
    event->is_signed_in = sign_in_cases[_i].is_signed_in;
    event->is_in_batch = sign_in_cases[_i].is_in_batch;
    run(event, NULL);
    expect("status", sign_in_cases[_i].status);
}
END_TEST

START_TEST(an_agent_cannot_decide_even_under_a_persons_name)
{
    start(ONE_APPROVAL, REQUEST(""));
    ck_assert_str_eq(command(event_parse_decision, agent("ann"), DECISION("approve")), "not_found");
    ck_assert_str_eq(command(event_parse_decision, agent("bot"), DECISION("approve")), "forbidden");
    ck_assert_str_eq(sql("SELECT actor FROM audit WHERE type = 'refused'"), "agent:bot");
}
END_TEST

START_TEST(approval_after_expiry_is_refused_even_if_the_timer_is_late)
{
    start(ONE_APPROVAL, REQUEST(",'expires_in':60"));
    jump(MINUTE - (_i ? 0 : 1));
    ck_assert_str_eq(approve("ann"), _i ? "closed" : "ok");
    expect("status", _i ? "expired" : "approved");
}
END_TEST

START_TEST(the_first_decision_wins_and_later_voters_are_told_who_made_it)
{
    start(ONE_APPROVAL, REQUEST(""));
    expect_ok(reject("ann"));
    ck_assert_str_eq(approve("bob"), "closed");
    assert_contains(world.detail, "Rejected by Ann");
    assert_contains(view_field("message"), "Comment: \"No.\"");
    expect("decision", "{'answer':null,'at':'2027-01-12T10:00:00Z','by':['ann'],'changes':null,'"
                       "comment':'No.','comments':[{'by':'ann','comment':'No.','decision':'reject',"
                       "'name':'Ann','version':1}],'via':'api'}");
}
END_TEST

START_TEST(approvals_come_from_different_people)
{
    start(TWO_APPROVALS, REQUEST(""));
    expect_ok(approve("ann"));
    ck_assert_str_eq(approve("ann"), "already_voted");
    expect("waiting_for", "['Bob']");
    expect_ok(approve("cat"));
    expect("decision.by", "['ann','cat']");
}
END_TEST

START_TEST(one_rejection_is_final)
{
    start(TWO_APPROVALS, REQUEST(""));
    approve("ann");
    reject("bob");
    expect("status", "rejected");
    expect("decision.by", "['bob']");
}
END_TEST

START_TEST(a_step_with_nobody_left_to_ask_escalates)
{
    start("actions:\n  X: {approvals: 2, ladder: finance}", REQUEST(""));
    approve("cat");
    expect("group", "duty");
}
END_TEST

START_TEST(a_removed_persons_vote_does_not_count)
{
    start(TWO_APPROVALS, REQUEST(""));
    approve("ann");
    world.config = load(base_config("groups:\n  leads: {people: [bob]}\n" TWO_APPROVALS));
    expect_ok(approve("bob"));
    expect("approvals.by", "['bob']");
    ck_assert_str_eq(approve("ann"), "not_entitled");
}
END_TEST

START_TEST(a_request_keeps_its_ladder_after_a_reload)
{
    start(ONE_APPROVAL, REQUEST(""));
    world_reload(load(base_config("ladders:\n  default: {steps: [{group: duty}]}\n" ONE_APPROVAL)));
    expect_ok(approve("ann"));
    expect_ok(redeem());
}
END_TEST

START_TEST(a_request_with_too_few_approvers_is_rejected)
{
    start("actions:\n  X: {approvals: 4}", REQUEST(",'on_behalf_of':'ann'"));
    expect("reason", "nobody_available");
    submit(REQUEST(""));
    expect("status", "pending");
    world_reload(load(base_config("groups:\n  leads: {people: [bob]}\n" ONE_APPROVAL)));
    expect("reason", "nobody_available");
}
END_TEST

START_TEST(escalating_discards_the_steps_votes_and_bars_its_people)
{
    start(TWO_APPROVALS, REQUEST(""));
    approve("bob");
    expect_ok(decide("ann", "{'decision':'escalate','version':1,'comment':'Too large.'}"));
    ck_assert_str_eq(
        quoted("%s %s %s", view_field("status"), view_field("step"), view_field("approvals.by")),
        "pending 2 []");
    expect("escalation_comment", "Too large.");
    ck_assert_str_eq(approve("bob"), "not_entitled");
    ck_assert_str_eq(decide("cat", DECISION("escalate")), "cannot_escalate");
    ck_assert_str_eq(decide("dan", DECISION("escalate")), "cannot_escalate");
}
END_TEST

START_TEST(an_earlier_step_may_still_decide_after_a_timeout)
{
    start(ONE_APPROVAL, REQUEST(""));
    advance_time(2 * HOUR);
    expect("step", "3");
    expect_ok(approve("ann"));
}
END_TEST

START_TEST(an_answer_matches_a_choice_in_any_letter_case)
{
    start("", "{'kind':'clarify','question':'?','choices':['Hà Nội','Huế']}");
    expect_ok(decide("ann", "{'decision':'answer','version':1,'answer':' HÀ NỘI'}"));
    expect("decision.answer", "Hà Nội");
}
END_TEST

START_TEST(only_the_requesting_agent_or_an_approver_can_cancel)
{
    start(ONE_APPROVAL, REQUEST(""));
    ck_assert_str_eq(command(event_parse_cancel, agent("other"), "{}"), "not_found");
    ck_assert_str_eq(command(event_parse_cancel, person("eve"), "{}"), "not_entitled");
    expect_ok(command(event_parse_cancel, person("cat"), "{}"));
    expect("reason", "cancelled_by_person");
    ck_assert_str_eq(cancel(), "repeated");
    ck_assert_str_eq(approve("ann"), "closed");
    submit(REQUEST(""));
    reject("ann");
    ck_assert_str_eq(cancel(), "closed");
}
END_TEST

void add_decision_tests(TCase *tests)
{
    ADD_TABLE(tests, only_an_entitled_person_decides_and_only_as_offered, votes);
    tcase_add_test(tests, an_agent_cannot_decide_even_under_a_persons_name);
    tcase_add_loop_test(tests, approval_after_expiry_is_refused_even_if_the_timer_is_late, 0, 2);
    tcase_add_test(tests, the_first_decision_wins_and_later_voters_are_told_who_made_it);
    tcase_add_test(tests, approvals_come_from_different_people);
    tcase_add_test(tests, one_rejection_is_final);
    ADD_TABLE(tests, a_high_risk_approval_needs_a_sign_in_and_cannot_be_batched, sign_in_cases);
    tcase_add_test(tests, a_step_with_nobody_left_to_ask_escalates);
    tcase_add_test(tests, a_removed_persons_vote_does_not_count);
    tcase_add_test(tests, a_request_keeps_its_ladder_after_a_reload);
    tcase_add_test(tests, a_request_with_too_few_approvers_is_rejected);
    tcase_add_test(tests, escalating_discards_the_steps_votes_and_bars_its_people);
    tcase_add_test(tests, an_earlier_step_may_still_decide_after_a_timeout);
    tcase_add_test(tests, an_answer_matches_a_choice_in_any_letter_case);
    tcase_add_test(tests, only_the_requesting_agent_or_an_approver_can_cancel);
}
