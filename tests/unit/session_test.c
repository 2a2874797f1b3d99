#include "world.h"

static void start(const char *limits)
{
    world_start(load(base_config(arena_printf(
        scratch,
        "agents:\n  bot: {key: bot-agent-key-01234567890123, owner: oz, session: {%s}}\n"
        "actions:\n  READ: {risk: low, mask: {action.pin: []}, rules: [{then: allow}]}\n  PAY: {}",
        limits))));
}

static const char *step_with(int n, const char *fields)
{
    expect_ok(submit(
        quoted("{'session_id':'s','action':{'type':'READ','description':'Read %d','pin':7}%s}", n,
               fields)));
    return seen("reason");
}

#define ALLOWED(step) ck_assert_str_eq(step, "allowed_by_policy")
#define PAUSED(step) ck_assert_str_eq(step, "session_paused")

static void look_at_hand_off(void)
{
    look_at(request_id_parse(seen("handoff_id")));
}

static void resume(void)
{
    look_at_hand_off();
    expect_ok(decide("dan", "{'decision':'resume','version':1}"));
    expect("token", "null");
}

START_TEST(past_max_steps_a_person_gets_a_hand_off_that_explains_itself)
{
    start("max_steps: 2, ladders: {max_steps: finance}");
    ALLOWED(step_with(1, ""));
    ALLOWED(step_with(2, ""));
    PAUSED(step_with(3, ""));
    const char *hand_off = seen("handoff_id");
    PAUSED(step_with(4, ""));
    expect("handoff_id", hand_off);
    expect_ok(submit("{'session_id':'another','action':{'type':'READ'}}"));
    expect("status", "approved");

    look_at(request_id_parse(hand_off));
    ck_assert_str_eq(quoted("%s %s %s", seen("kind"), seen("group"), seen("handoff.reason")),
                     "takeover finance max_steps");
    expect("handoff.summary", "bot was paused: it has taken 2 steps, and the limit is 2. Its next "
                              "step, READ, has not been taken.");
    expect("handoff.recent_actions.1.description", "Read 2");
    ck_assert_str_eq(seen_by(person("cat"), "action"),
                     "{'description':'Read 3','pin':'[masked]','type':'READ'}");
    expect("options", "['take_over','resume','reject','escalate']");

    expect_ok(decide("cat", "{'decision':'resume','version':1}"));
    ALLOWED(step_with(3, ""));
    ALLOWED(step_with(4, ""));
    PAUSED(step_with(5, ""));
}
END_TEST

START_TEST(a_budget_hands_off_at_its_share_and_starts_afresh)
{
    start("budgets: {tokens: 1000, cost: 0.7}, hand_off_at: 80%");
    ALLOWED(step_with(1, ",'usage':{'tokens':799}"));
    PAUSED(step_with(2, ",'usage':{'tokens':800}"));
    resume();
    expect("handoff.tokens", "800");
    ALLOWED(step_with(3, ",'usage':{'tokens':1599}"));
    PAUSED(step_with(4, ",'usage':{'tokens':5,'cost':0.56}"));
}
END_TEST

START_TEST(time_spent_waiting_for_people_is_not_the_agents)
{
    start("deadline: 90s");
    ALLOWED(step_with(1, ""));
    jump(MINUTE);
    submit("{'session_id':'s','action':{'type':'PAY'}}");
    jump(10 * MINUTE);
    approve("ann");
    jump(30 * SECOND);
    ALLOWED(step_with(2, ""));
    jump(1);
    PAUSED(step_with(3, ""));
    jump(10 * MINUTE);
    resume();
    expect("handoff.reason", "timeout");
    jump(90 * SECOND);
    ALLOWED(step_with(3, ""));
}
END_TEST

START_TEST(repeats_of_one_action_are_a_loop)
{
    start("max_repeats: 2");
    for (int round = 0; round < 2; round++) {
        ALLOWED(step_with(1, ""));
        ALLOWED(step_with(2, ""));
        ALLOWED(step_with(1, ""));
        PAUSED(step_with(1, ""));
        resume();
        expect("handoff.reason", "repeat_loop");
    }
}
END_TEST

START_TEST(any_ending_but_resume_ends_the_session_until_it_is_forgotten)
{
    start("max_steps: 1, max_repeats: 1");
    step_with(1, "");
    step_with(2, "");
    look_at_hand_off();
    if (_i == 0)
        expect_ok(decide("ann", "{'decision':'take_over','version':1}"));
    else if (_i == 1)
        expect_ok(cancel());
    else
        pass(6 * HOUR);
    ck_assert_str_eq(step_with(3, ""), "session_ended");
    jump(DAY);
    ALLOWED(step_with(1, ""));
}
END_TEST

START_TEST(refused_requests_do_not_keep_an_ended_session_locked)
{
    start("max_steps: 1");
    step_with(1, "");
    step_with(2, "");
    pass(6 * HOUR);
    for (int hours = 0; hours < 20; hours += 5) {
        ck_assert_str_eq(step_with(3, ""), "session_ended");
        jump(5 * HOUR);
    }
    jump(5 * HOUR);
    ALLOWED(step_with(3, ""));
}
END_TEST

START_TEST(only_whoever_ended_a_session_can_resume_it)
{
    start("max_steps: 1");
    step_with(1, "");
    step_with(2, "");
    look_at_hand_off();
    expect_ok(reject("ann"));
    ck_assert_str_eq(decide("bob", "{'decision':'resume','version':1}"), "closed");
    expect_ok(decide("ann", "{'decision':'resume','version':1}"));
    ALLOWED(step_with(3, ""));
}
END_TEST

START_TEST(a_pause_cannot_be_waited_out)
{
    start("max_steps: 1");
    step_with(1, "");
    step_with(2, "");
    jump(3 * DAY);
    PAUSED(step_with(3, ""));
}
END_TEST

START_TEST(requests_without_a_session_share_one)
{
    start("max_steps: 1");
    submit("{'action':{'type':'READ'}}");
    submit("{'action':{'type':'READ','n':2}}");
    expect("reason", "session_paused");
}
END_TEST

void add_session_tests(TCase *tests)
{
    tcase_add_test(tests, past_max_steps_a_person_gets_a_hand_off_that_explains_itself);
    tcase_add_test(tests, a_budget_hands_off_at_its_share_and_starts_afresh);
    tcase_add_test(tests, time_spent_waiting_for_people_is_not_the_agents);
    tcase_add_test(tests, repeats_of_one_action_are_a_loop);
    tcase_add_loop_test(tests, any_ending_but_resume_ends_the_session_until_it_is_forgotten, 0, 3);
    tcase_add_test(tests, a_pause_cannot_be_waited_out);
    tcase_add_test(tests, refused_requests_do_not_keep_an_ended_session_locked);
    tcase_add_test(tests, only_whoever_ended_a_session_can_resume_it);
    tcase_add_test(tests, requests_without_a_session_share_one);
}
