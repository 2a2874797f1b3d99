/* Tests of how a configuration reload affects a pending request. */
#include "world.h"

#define MEDIUM(more) "actions:\n  X: {risk: medium" more "}"

static const char *const reloads[][2] = {
    /* Each row: the new policy, then the expected status, route, group, approvals needed and
     * votes. */
    {MEDIUM(", rules: [{then: allow, risk: low}]"), "pending ask leads 2 ['ann']"},
    {MEDIUM(", approvals: 3"), "pending ask leads 3 ['ann']"},
    {"actions:\n  X: {risk: high}", "pending ask leads 2 []"},
    {MEDIUM(", decide_via: [web]"), "pending ask leads 2 []"},
    {MEDIUM(", ladder: finance"), "pending ask finance 2 []"},
    {"", "pending escalate finance 2 []"},
    {MEDIUM(", rules: [{then: deny}]"), "rejected deny leads null null"},
};

START_TEST(a_reload_can_tighten_a_pending_request_but_never_loosen_it)
{
    world_start(load(base_config(MEDIUM(", approvals: 2"))));
    submit("{'action':{'type':'X'}}");
    expect_ok(approve("ann"));
    world_reload(load(base_config(reloads[_i][0])));
    ck_assert_str_eq(arena_printf(scratch, "%s %s %s %s %s", view_field("status"),
                                  view_field("route"), view_field("group"),
                                  view_field("approvals.needed"), view_field("approvals.by")),
                     reloads[_i][1]);
}
END_TEST

START_TEST(a_command_from_before_a_reload_is_refused)
{
    world_start(load(base_config(MEDIUM(""))));
    submit("{'action':{'type':'X'}}");
    Event *event = event_new(EVENT_DECIDE, person("ann"), world.request->id);
    event->version = 1;
    event->credential = credential_from_config(world.config);
    world_reload(load(base_config(MEDIUM("") "\n  Y: {}")));
    ck_assert_str_eq(run(event, NULL), "unavailable");
    expect("status", "pending");
}
END_TEST

START_TEST(a_group_can_change_without_a_new_policy)
{
    world_start(load(base_config(MEDIUM(""))));
    submit("{'action':{'type':'X'}}");
    const Config *before = world.config;
    g_autoptr(Arena) arena = arena_new();
    Directory *directory = directory_copy(arena, before->directory);
    Group leads = {"leads", .members = names_with(arena, NULL, "eve")};
    directory_put_group(directory, arena_copy(arena, &leads, sizeof leads));
    world_reload(arena_adopt(scratch, (void *)config_with_directory(before, directory),
                             (GDestroyNotify)config_unref));

    ck_assert_int_gt(directory_revision(directory), directory_revision(before->directory));
    ck_assert_str_eq(world.config->digest, before->digest);
    ck_assert_str_eq(approve("ann"), "not_entitled");
    expect_ok(approve("eve"));
    expect_ok(redeem());
}
END_TEST

void add_reload_tests(TCase *tests)
{
    ADD_TABLE(tests, a_reload_can_tighten_a_pending_request_but_never_loosen_it, reloads);
    tcase_add_test(tests, a_command_from_before_a_reload_is_refused);
    tcase_add_test(tests, a_group_can_change_without_a_new_policy);
}
