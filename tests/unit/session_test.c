/* Tests of the loop guards, which pause an agent's session and hand it off to a person. */
#include "world.h"

static void start(const char *limits)
{
    world_start(load(base_config(arena_printf(
        scratch,
        "agents:\n  bot: {key: bot-agent-key-01234567890123, owner: oz, session: {%s}}\n"
        "actions:\n  READ: {risk: low, mask: {action.pin: []}, rules: [{then: allow}]}\n  PAY: {}",
        limits))));
}

static const char *submit_step(int n, const char *fields)
{
    expect_ok(submit(quoted(
        "{'session_id':'s','action':{'type':'READ','description':'Read %d','n':%d,'pin':7}%s}", n,
        n, fields)));
    return view_field("reason");
}

#define EXPECT_ALLOWED(step) ck_assert_str_eq(step, "allowed_by_policy")
#define EXPECT_PAUSED(step) ck_assert_str_eq(step, "session_paused")

static void select_hand_off(void)
{
    select_request(request_id_parse(view_field("handoff_id")));
}

static void resume(void)
{
    select_hand_off();
    expect_ok(decide("dan", "{'decision':'resume','version':1}"));
    expect("token", "null");
}

START_TEST(exceeding_max_steps_creates_a_hand_off_with_a_summary)
{
    start("max_steps: 2, ladders: {max_steps: finance}");
    EXPECT_ALLOWED(submit_step(1, ""));
    EXPECT_ALLOWED(submit_step(2, ""));
    EXPECT_PAUSED(submit_step(3, ""));
    const char *hand_off = view_field("handoff_id");
    EXPECT_PAUSED(submit_step(4, ""));
    expect("handoff_id", hand_off);
    expect_ok(submit("{'session_id':'another','action':{'type':'READ'}}"));
    expect("status", "approved");

    select_request(request_id_parse(hand_off));
    ck_assert_str_eq(
        quoted("%s %s %s", view_field("kind"), view_field("group"), view_field("handoff.reason")),
        "takeover finance max_steps");
    expect("handoff.summary", "bot was paused: it has taken 2 steps, and the limit is 2. Its next "
                              "step, READ, has not been taken.");
    expect("handoff.recent_actions.1.description", "Read 2");
    ck_assert_str_eq(view_field_for(person("cat"), "action"),
                     "{'description':'Read 3','n':3,'pin':'[masked]','type':'READ'}");
    expect("options", "['take_over','resume','reject','escalate']");

    expect_ok(decide("cat", "{'decision':'resume','version':1}"));
    EXPECT_ALLOWED(submit_step(3, ""));
    EXPECT_ALLOWED(submit_step(4, ""));
    EXPECT_PAUSED(submit_step(5, ""));
}
END_TEST

START_TEST(a_budget_hands_off_at_its_threshold_and_resets_on_resume)
{
    start("budgets: {tokens: 1000, cost: 0.7}, hand_off_at: 80%");
    EXPECT_ALLOWED(submit_step(1, ",'usage':{'tokens':799}"));
    EXPECT_PAUSED(submit_step(2, ",'usage':{'tokens':800}"));
    resume();
    expect("handoff.tokens", "800");
    EXPECT_ALLOWED(submit_step(3, ",'usage':{'tokens':1599}"));
    EXPECT_PAUSED(submit_step(4, ",'usage':{'tokens':5,'cost':0.56}"));
}
END_TEST

START_TEST(time_spent_waiting_for_people_does_not_count_towards_the_deadline)
{
    start("deadline: 90s");
    EXPECT_ALLOWED(submit_step(1, ""));
    jump(MINUTE);
    submit("{'session_id':'s','action':{'type':'PAY'}}");
    jump(10 * MINUTE);
    approve("ann");
    jump(30 * SECOND);
    EXPECT_ALLOWED(submit_step(2, ""));
    jump(1);
    EXPECT_PAUSED(submit_step(3, ""));
    jump(10 * MINUTE);
    resume();
    expect("handoff.reason", "timeout");
    jump(90 * SECOND);
    EXPECT_ALLOWED(submit_step(3, ""));
}
END_TEST

START_TEST(exceeding_max_repeats_pauses_the_session)
{
    start("max_repeats: 2");
    for (int round = 0; round < 2; round++) {
        EXPECT_ALLOWED(submit_step(1, ""));
        EXPECT_ALLOWED(submit_step(2, ""));
        EXPECT_ALLOWED(submit_step(1, ""));
        EXPECT_PAUSED(submit_step(1, ""));
        resume();
        expect("handoff.reason", "repeat_loop");
    }
}
END_TEST

START_TEST(any_hand_off_outcome_but_resume_ends_the_session_until_it_expires)
{
    start("max_steps: 1, max_repeats: 1");
    submit_step(1, "");
    submit_step(2, "");
    select_hand_off();
    if (_i == 0)
        expect_ok(decide("ann", "{'decision':'take_over','version':1}"));
    else if (_i == 1)
        expect_ok(cancel());
    else
        advance_time(6 * HOUR);
    ck_assert_str_eq(submit_step(3, ""), "session_ended");
    jump(DAY);
    EXPECT_ALLOWED(submit_step(1, ""));
}
END_TEST

START_TEST(refused_requests_do_not_keep_an_ended_session_locked)
{
    start("max_steps: 1");
    submit_step(1, "");
    submit_step(2, "");
    advance_time(6 * HOUR);
    for (int hours = 0; hours < 20; hours += 5) {
        ck_assert_str_eq(submit_step(3, ""), "session_ended");
        jump(5 * HOUR);
    }
    jump(5 * HOUR);
    EXPECT_ALLOWED(submit_step(3, ""));
}
END_TEST

START_TEST(only_whoever_ended_a_session_can_resume_it)
{
    start("max_steps: 1");
    submit_step(1, "");
    submit_step(2, "");
    select_hand_off();
    expect_ok(reject("ann"));
    ck_assert_str_eq(decide("bob", "{'decision':'resume','version':1}"), "closed");
    expect_ok(decide("ann", "{'decision':'resume','version':1}"));
    EXPECT_ALLOWED(submit_step(3, ""));
}
END_TEST

START_TEST(a_paused_session_does_not_expire)
{
    start("max_steps: 1");
    submit_step(1, "");
    submit_step(2, "");
    jump(3 * DAY);
    EXPECT_PAUSED(submit_step(3, ""));
}
END_TEST

START_TEST(requests_without_a_session_id_share_one_session)
{
    start("max_steps: 1");
    submit("{'action':{'type':'READ'}}");
    submit("{'action':{'type':'READ','n':2}}");
    expect("reason", "session_paused");
}
END_TEST

void add_session_tests(TCase *tests)
{
    tcase_add_test(tests, exceeding_max_steps_creates_a_hand_off_with_a_summary);
    tcase_add_test(tests, a_budget_hands_off_at_its_threshold_and_resets_on_resume);
    tcase_add_test(tests, time_spent_waiting_for_people_does_not_count_towards_the_deadline);
    tcase_add_test(tests, exceeding_max_repeats_pauses_the_session);
    tcase_add_loop_test(tests, any_hand_off_outcome_but_resume_ends_the_session_until_it_expires, 0,
                        3);
    tcase_add_test(tests, a_paused_session_does_not_expire);
    tcase_add_test(tests, refused_requests_do_not_keep_an_ended_session_locked);
    tcase_add_test(tests, only_whoever_ended_a_session_can_resume_it);
    tcase_add_test(tests, requests_without_a_session_id_share_one_session);
}
