/* Tests of who may see a request, and of which fields each viewer gets. */
#include "world.h"

#include "policy/access.h"

#define NOBODY ((Caller){CALLER_NOBODY, NULL})
#define MASKS                                                                  \
    "actions:\n  X: {mask: {action.account: [finance], action.rows.card: [], " \
    "supporting_data.*.ssn: [finance]}}"

static void start(void)
{
    world_start(load(base_config(MASKS)));
    expect_ok(submit(
        "{'action':{'type':'X','Account':'A1','rows':[{'card':'C1','n':1}],'DB-Password':'P1','"
        "reset_password':true,"
        "'max_tokens':5,'secret':{'command':'rm'},'api_keys':['K1']},"
        "'supporting_data':{'who':{'ssn':'S1'},'accessToken':'T1'},'checkpoint':{'at':'CP'}}"));
}

START_TEST(a_masked_value_is_shown_only_to_its_groups)
{
    start();
    ck_assert_str_eq(view_field_for(person("ann"), "action"),
                     "{'Account':'[masked]','DB-Password':'[masked]','api_keys':['[masked]'],'max_"
                     "tokens':5,'reset_password':true,"
                     "'rows':[{'card':'[masked]','n':1}],'secret':{'command':'rm'},'type':'X'}");
    ck_assert_str_eq(view_field_for(person("cat"), "masked"),
                     "['action.DB-Password','action.api_keys.0','action.rows.0.card','supporting_"
                     "data.accessToken']");
    Caller others[] = {person("ann"), person("eve"), agent("runner"), NOBODY};
    FOR_EACH(viewer, others, G_N_ELEMENTS(others))
        FOR_EACH_NAME(value, NAMES("'A1'", "'C1'", "'P1'", "'K1'", "'S1'", "'T1'"))
            ck_assert_msg(!strstr(view_field_for(*viewer, ""), value), "%s is shown", value);
    expect("action.DB-Password", "P1");
    expect("masked", "null");
}
END_TEST

START_TEST(a_reload_adds_masks_but_removes_none)
{
    start();
    world_reload(load(base_config("actions:\n  X: {mask: {action.max_tokens: []}}")));
    ck_assert_str_eq(view_field_for(person("ann"), "action.max_tokens"), "[masked]");
    ck_assert_str_eq(view_field_for(person("ann"), "action.Account"), "[masked]");
}
END_TEST

START_TEST(only_the_requesting_agent_gets_the_token_and_the_checkpoint)
{
    start();
    expect("checkpoint", "null");
    approve("ann");
    expect("checkpoint", "{'at':'CP'}");
    Caller others[] = {person("ann"), person("bot"), agent("runner"), NOBODY};
    FOR_EACH(viewer, others, G_N_ELEMENTS(others)) {
        ck_assert_str_eq(view_field_for(*viewer, "token"), "null");
        ck_assert_str_eq(view_field_for(*viewer, "checkpoint"), "null");
    }
    ck_assert_str_eq(sql("SELECT seq FROM audit WHERE payload LIKE '%CP%' OR payload LIKE '%eyJ%'"),
                     "");
}
END_TEST

START_TEST(only_its_agent_approvers_and_auditors_may_see_a_request)
{
    start();
    Caller may[] = {agent("bot"), person("ann"), person("dan"), person("eve")};
    Caller may_not[] = {agent("other"), agent("ann"), person("oz"), person("bot"), NOBODY};
    FOR_EACH(caller, may, G_N_ELEMENTS(may))
        ck_assert(access_may_see(world.config, world.request, *caller));
    FOR_EACH(caller, may_not, G_N_ELEMENTS(may_not))
        ck_assert(!access_may_see(world.config, world.request, *caller));
}
END_TEST

void add_view_tests(TCase *tests)
{
    tcase_add_test(tests, a_masked_value_is_shown_only_to_its_groups);
    tcase_add_test(tests, a_reload_adds_masks_but_removes_none);
    tcase_add_test(tests, only_the_requesting_agent_gets_the_token_and_the_checkpoint);
    tcase_add_test(tests, only_its_agent_approvers_and_auditors_may_see_a_request);
}
