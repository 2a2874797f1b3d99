#include "world.h"

static void start(const char *config, const char *request)
{
    world_start(load(base_config(config)));
    expect_ok(submit(request));
}

#define PLAIN "actions:\n  X: {}"
#define TWO "actions:\n  X: {approvals: 2}"
#define X(fields) "{'action':{'type':'X'}" fields "}"
#define SAY(decision) "{'decision':'" decision "','version':1}"

static const struct {
    const char *config;
    const char *request;
    const char *who;
    const char *says;
    const char *refusal;
    const char *status;
} votes[] = {
    {PLAIN, X(""), "ann", SAY("APPROVE"), "ok", "approved"},
    {PLAIN, X(""), "dan", SAY("approve"), "ok", "approved"},
    {PLAIN, X(""), "ann", SAY("reject"), "ok", "rejected"},
    {PLAIN, X(""), "eve", SAY("approve"), "not_entitled", "pending"},
    {PLAIN, X(""), "gone", SAY("approve"), "not_entitled", "pending"},
    {PLAIN, X(""), "ann", "{'decision':'approve','version':2}", "stale_version", "pending"},
    {PLAIN, X(""), "ann", "{'decision':'approve'}", "invalid_field", "pending"},
    {PLAIN, X(""), "ann", "{'version':1}", "invalid_field", "pending"},
    {PLAIN, X(""), "ann", "{'decision':'approve','version':1,'changes':{'action.n':1}}",
     "invalid_field", "pending"},
    {PLAIN, X(",'on_behalf_of':'ANN'"), "ann", SAY("approve"), "not_entitled", "pending"},
    {PLAIN, X(",'on_behalf_of':' Ann@Example.com'"), "ann", SAY("approve"), "not_entitled",
     "pending"},
    {PLAIN, X(",'on_behalf_of':'ann'"), "bob", SAY("approve"), "ok", "approved"},
    {PLAIN, X(",'options':['modify']"), "ann", SAY("approve"), "not_offered", "pending"},
    {PLAIN, X(",'options':[]"), "ann", SAY("reject"), "ok", "rejected"},
    {"", X(""), "ann", SAY("approve"), "not_entitled",
     "pending"}, /* Not listed, so it is escalated. */
    {"", X(""), "cat", SAY("approve"), "ok", "approved"},
    {"actions:\n  X: {decide_via: [web]}", X(""), "ann", SAY("approve"), "not_entitled", "pending"},
    {"actions:\n  X: {ladder: own}", X(""), "oz", SAY("approve"), "ok", "approved"},
    {"groups:\n  leads: {people: [ann, oz]}\n" PLAIN, X(""), "oz", SAY("approve"), "not_entitled",
     "pending"},

    /* The kinds never stand in for each other. */
    {PLAIN, X(""), "ann", SAY("accept"), "not_offered", "pending"},
    {PLAIN, X(""), "ann", SAY("take_over"), "not_offered", "pending"},
    {PLAIN, X(",'kind':'review'"), "ann", SAY("approve"), "not_offered", "pending"},
    {PLAIN, X(",'kind':'review'"), "ann", SAY("accept"), "ok", "accepted"},
    {PLAIN, X(",'kind':'review'"), "ann",
     "{'decision':'modify','version':1,'changes':{'action.n':1}}", "ok", "revised"},
    {PLAIN, X(",'kind':'takeover'"), "ann", SAY("approve"), "not_offered", "pending"},
    {PLAIN, X(",'kind':'takeover'"), "ann", SAY("resume"), "ok", "resumed"},
    {PLAIN, X(",'kind':'takeover'"), "ann", SAY("take over"), "ok", "taken_over"},
    {PLAIN, X(",'kind':'clarify','question':'?'"), "ann", SAY("answer"), "invalid_field",
     "pending"},
    {PLAIN, X(",'kind':'clarify','question':'?'"), "ann",
     "{'decision':'answer','version':1,'answer':'yes'}", "ok", "answered"},
    {"actions:\n  X: {rules: [{then: takeover}]}", X(""), "ann", SAY("approve"), "not_offered",
     "pending"},
    {"actions:\n  X: {rules: [{then: takeover}]}", X(",'options':['approve']"), "ann",
     SAY("take_over"), "ok", "taken_over"},
};

START_TEST(only_an_entitled_person_decides_and_only_as_offered)
{
    start(votes[_i].config, votes[_i].request);
    ck_assert_str_eq(decide(votes[_i].who, votes[_i].says), votes[_i].refusal);
    expect("status", votes[_i].status);
    ck_assert_int_eq(!g_str_equal(seen("token"), "null"),
                     g_str_equal(votes[_i].status, "approved"));
}
END_TEST

static const struct {
    const char *risk, *says;
    DecisionVia via;
    bool is_signed_in, is_in_batch;
    const char *status;
} proofs[] = {
    {"high", SAY("approve"), VIA_LINK, false, false, "pending"},
    {"high", "{'decision':'modify','version':1,'changes':{'action.n':1}}", VIA_LINK, false, false,
     "pending"},
    {"high", SAY("reject"), VIA_LINK, false, false, "rejected"},
    {"high", SAY("approve"), VIA_LINK, true, false, "approved"},
    {"high", SAY("approve"), VIA_WEB, true, true, "pending"},
    {"medium", SAY("approve"), VIA_LINK, false, false, "approved"},
    {"medium", SAY("approve"), VIA_WEB, true, true, "approved"},
};

START_TEST(a_high_risk_yes_needs_a_sign_in_and_a_page_of_its_own)
{
    start(arena_printf(scratch, "actions:\n  X: {risk: %s}", proofs[_i].risk), X(""));
    g_autoptr(Arena) arena = arena_new();
    const Json *body =
        json_read_own(arena, g_strdelimit((char *)arena_text(arena, proofs[_i].says), "'", '"'));
    Event *event = event_parse_decision(person("ann"), world.request->id, arena, body, NULL);
    event->via = proofs[_i].via;
    event->is_signed_in = proofs[_i].is_signed_in;
    event->is_in_batch = proofs[_i].is_in_batch;
    run(event, NULL);
    expect("status", proofs[_i].status);
}
END_TEST

START_TEST(an_agent_cannot_decide_even_under_a_persons_name)
{
    start(PLAIN, X(""));
    ck_assert_str_eq(command(event_parse_decision, agent("ann"), SAY("approve")), "not_found");
    ck_assert_str_eq(command(event_parse_decision, agent("bot"), SAY("approve")), "forbidden");
    ck_assert_str_eq(sql("SELECT actor FROM audit WHERE type = 'refused'"), "agent:bot");
}
END_TEST

START_TEST(a_late_timer_admits_no_late_yes)
{
    start(PLAIN, X(",'expires_in':60"));
    jump(MINUTE - (_i ? 0 : 1));
    ck_assert_str_eq(approve("ann"), _i ? "closed" : "ok");
    expect("status", _i ? "expired" : "approved");
}
END_TEST

START_TEST(one_decision_wins_and_the_others_are_told_whose)
{
    start(PLAIN, X(""));
    expect_ok(reject("ann"));
    ck_assert_str_eq(approve("bob"), "closed");
    assert_contains(world.detail, "Rejected by Ann");
    assert_contains(seen("message"), "Comment: \"No.\"");
    expect("decision", "{'answer':null,'at':'2027-01-12T10:00:00Z','by':['ann'],'changes':null,'"
                       "comment':'No.','comments':[{'by':'ann','comment':'No.','decision':'reject',"
                       "'name':'Ann','version':1}],'via':'api'}");
}
END_TEST

START_TEST(approvals_come_from_different_people)
{
    start(TWO, X(""));
    expect_ok(approve("ann"));
    ck_assert_str_eq(approve("ann"), "already_voted");
    expect("waiting_for", "['Bob']");
    expect_ok(approve("cat"));
    expect("decision.by", "['ann','cat']");
}
END_TEST

START_TEST(one_rejection_is_final)
{
    start(TWO, X(""));
    approve("ann");
    reject("bob");
    expect("status", "rejected");
    expect("decision.by", "['bob']");
}
END_TEST

START_TEST(a_step_with_nobody_left_to_ask_hands_over)
{
    start("actions:\n  X: {approvals: 2, ladder: finance}", X(""));
    approve("cat");
    expect("group", "duty");
}
END_TEST

START_TEST(a_removed_persons_vote_does_not_count)
{
    start(TWO, X(""));
    approve("ann");
    world.config = load(base_config("groups:\n  leads: {people: [bob]}\n" TWO));
    expect_ok(approve("bob"));
    expect("approvals.by", "['bob']");
    ck_assert_str_eq(approve("ann"), "not_entitled");
}
END_TEST

START_TEST(a_request_keeps_its_ladder)
{
    start(PLAIN, X(""));
    world_reload(load(base_config("ladders:\n  default: {steps: [{group: duty}]}\n" PLAIN)));
    expect_ok(approve("ann"));
    expect_ok(redeem());
}
END_TEST

START_TEST(with_too_few_people_it_is_rejected)
{
    start("actions:\n  X: {approvals: 4}", X(",'on_behalf_of':'ann'"));
    expect("reason", "nobody_available");
    submit(X(""));
    expect("status", "pending");
    world_reload(load(base_config("groups:\n  leads: {people: [bob]}\n" PLAIN)));
    expect("reason", "nobody_available");
}
END_TEST

START_TEST(a_person_who_escalates_passes_their_step_over)
{
    start(TWO, X(""));
    approve("bob");
    expect_ok(decide("ann", "{'decision':'escalate','version':1,'comment':'Too large.'}"));
    ck_assert_str_eq(quoted("%s %s %s", seen("status"), seen("step"), seen("approvals.by")),
                     "pending 2 []");
    expect("escalation_comment", "Too large.");
    ck_assert_str_eq(approve("bob"), "not_entitled");
    ck_assert_str_eq(decide("cat", SAY("escalate")), "cannot_escalate");
    ck_assert_str_eq(decide("dan", SAY("escalate")), "cannot_escalate");
}
END_TEST

START_TEST(an_earlier_step_may_still_decide_after_a_timeout)
{
    start(PLAIN, X(""));
    pass(2 * HOUR);
    expect("step", "3");
    expect_ok(approve("ann"));
}
END_TEST

START_TEST(an_answer_in_another_case_is_the_choice)
{
    start("", "{'kind':'clarify','question':'?','choices':['Hà Nội','Huế']}");
    expect_ok(decide("ann", "{'decision':'answer','version':1,'answer':' HÀ NỘI'}"));
    expect("decision.answer", "Hà Nội");
}
END_TEST

START_TEST(its_agent_or_an_approver_cancels)
{
    start(PLAIN, X(""));
    ck_assert_str_eq(command(event_parse_cancel, agent("other"), "{}"), "not_found");
    ck_assert_str_eq(command(event_parse_cancel, person("eve"), "{}"), "not_entitled");
    expect_ok(command(event_parse_cancel, person("cat"), "{}"));
    expect("reason", "cancelled_by_person");
    ck_assert_str_eq(cancel(), "repeated");
    ck_assert_str_eq(approve("ann"), "closed");
    submit(X(""));
    reject("ann");
    ck_assert_str_eq(cancel(), "closed");
}
END_TEST

void add_decision_tests(TCase *tests)
{
    ADD_TABLE(tests, only_an_entitled_person_decides_and_only_as_offered, votes);
    tcase_add_test(tests, an_agent_cannot_decide_even_under_a_persons_name);
    tcase_add_loop_test(tests, a_late_timer_admits_no_late_yes, 0, 2);
    tcase_add_test(tests, one_decision_wins_and_the_others_are_told_whose);
    tcase_add_test(tests, approvals_come_from_different_people);
    tcase_add_test(tests, one_rejection_is_final);
    ADD_TABLE(tests, a_high_risk_yes_needs_a_sign_in_and_a_page_of_its_own, proofs);
    tcase_add_test(tests, a_step_with_nobody_left_to_ask_hands_over);
    tcase_add_test(tests, a_removed_persons_vote_does_not_count);
    tcase_add_test(tests, a_request_keeps_its_ladder);
    tcase_add_test(tests, with_too_few_people_it_is_rejected);
    tcase_add_test(tests, a_person_who_escalates_passes_their_step_over);
    tcase_add_test(tests, an_earlier_step_may_still_decide_after_a_timeout);
    tcase_add_test(tests, an_answer_in_another_case_is_the_choice);
    tcase_add_test(tests, its_agent_or_an_approver_cancels);
}
