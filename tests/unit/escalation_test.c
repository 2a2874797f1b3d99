/* Tests of a request's progress through its ladder over time: escalation, reminders, working hours
 * and expiry. */
#include "world.h"

#include "policy/transitions/delivery.h"

/* Returns the request's audit entries of the types below, as "Tue 10:00 notified 1; ...", in
 * UTC. */
static const char *timeline(void)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(DbRows) rows =
        db_query_with(world.db,
                      "SELECT at, type, payload FROM audit WHERE type IN ('queued', 'notified', "
                      "'escalated', 'reminded', 'extended', 'closed') ORDER BY seq",
                      NULL);
    while (rows_next(rows)) {
        const Json *payload = json_read_own(scratch, rows_text(rows, 2));
        const char *status = json_get_text(payload, "status");
        g_autofree char *when = instant_format(rows_int(rows, 0), calendar_zone(NULL), "%a %H:%M");
        g_string_append_printf(
            out, "%s%s %s;", out->len ? " " : "", when,
            status ? status : quoted("%s %s", rows_text(rows, 1), json_get(payload, "step")->text));
    }
    return arena_text(scratch, out->str);
}

#define OFFICE \
    "calendars:\n  office: {zone: UTC, hours: {mon-fri: '09:00-18:00'}, holidays: [2027-02-08]}\n"
#define OFFICE_LEADS OFFICE "groups:\n  leads: {people: [ann, bob], calendar: office}\n"
#define ONE_STEP(settings) \
    "ladders:\n  default: {steps: [{group: leads, via: [chat], wait: 2h}]" settings "}\n"
#define TWO_STEPS(settings)                                                                      \
    "ladders:\n  default: {steps: [{group: leads, via: [chat], wait: 30m}, {group: duty, wait: " \
    "30m}]" settings "}\n"
#define ALONE(person) "people:\n  x: {" person "}\ngroups:\n  leads: {people: [x]}\n" ONE_STEP("")
#define SATURDAY "2027-01-16T10:00Z"

static const struct {
    const char *description;
    const char *config;
    const char *submitted;
    const char *fields;
    const char *timeline;
} timelines[] = {
    {"each step lasts its wait, and a rise in urgency reminds once", "", NULL, "",
     "Tue 10:00 notified 1; Tue 10:15 escalated 2; Tue 11:15 escalated 3; Tue 14:15 reminded 3; "
     "Tue 15:15 expired;"},
    {"a deadline is shared out", "", NULL, ",'expires_in':'30m'",
     "Tue 10:00 notified 1; Tue 10:10 escalated 2; Tue 10:20 escalated 3; Tue 10:30 expired;"},
    {"a step lasts five minutes, and one that no longer fits is not messaged", "", NULL,
     ",'expires_in':540", "Tue 10:00 notified 1; Tue 10:05 escalated 2; Tue 10:09 expired;"},
    {"the last step lasts until the deadline", ONE_STEP(""), NULL, ",'expires_in':'30h'",
     "Tue 10:00 notified 1; Tue 16:00 reminded 1; Wed 12:00 reminded 1; Wed 15:00 reminded 1; Wed "
     "16:00 expired;"},
    {"no reminder within 15 minutes of a message", ONE_STEP(""), NULL, ",'expires_in':'74m'",
     "Tue 10:00 notified 1; Tue 11:14 expired;"},
    {"the earlier of two deadlines holds", ONE_STEP("") "actions:\n  X: {expires_in: 20m}", NULL,
     ",'expires_in':'1h'", "Tue 10:00 notified 1; Tue 10:20 expired;"},
    {"escalate extends once", TWO_STEPS(""), NULL, ",'default_on_expiry':'ESCALATE'",
     "Tue 10:00 notified 1; Tue 10:30 escalated 2; Tue 11:00 extended 2; Tue 11:00 escalated 2; "
     "Tue 11:30 expired;"},
    {"the policy's reject beats the caller's escalate",
     TWO_STEPS("") "actions:\n  X: {on_expiry: reject}", NULL, ",'default_on_expiry':'escalate'",
     "Tue 10:00 notified 1; Tue 10:30 escalated 2; Tue 11:00 expired;"},
    {"the caller cannot ask for an approval", TWO_STEPS("") "actions:\n  X: {risk: low}", NULL,
     ",'default_on_expiry':'approve'",
     "Tue 10:00 notified 1; Tue 10:30 escalated 2; Tue 11:00 expired;"},
    {"a weekend is queued", OFFICE_LEADS TWO_STEPS(""), SATURDAY, "",
     "Sat 10:00 queued 1; Mon 09:00 notified 1; Mon 09:30 escalated 2; Mon 10:00 expired;"},
    {"a holiday is queued", OFFICE_LEADS TWO_STEPS(""), "2027-02-06T10:00Z", "",
     "Sat 10:00 queued 1; Tue 09:00 notified 1; Tue 09:30 escalated 2; Tue 10:00 expired;"},
    {"a wait counts working hours, and a reminder waits for the opening", OFFICE_LEADS ONE_STEP(""),
     "2027-01-15T17:30Z", "",
     "Fri 17:30 notified 1; Mon 09:00 reminded 1; Mon 09:30 reminded 1; Mon 10:30 expired;"},
    {"skip goes to a step that is open", OFFICE_LEADS TWO_STEPS(", off_hours: skip"), SATURDAY, "",
     "Sat 10:00 notified 2; Sat 10:30 expired;"},
    {"skip with no step open queues", OFFICE_LEADS ONE_STEP(", off_hours: skip"), SATURDAY, "",
     "Sat 10:00 queued 1; Mon 09:00 notified 1; Mon 10:00 reminded 1; Mon 11:00 expired;"},
    {"reject turns a new request away", OFFICE_LEADS TWO_STEPS(", off_hours: reject"), SATURDAY, "",
     "Sat 10:00 rejected;"},
    {"reject queues one that is under way",
     OFFICE_LEADS "ladders:\n  default: {off_hours: reject, steps: [{group: duty, wait: 1h}, "
                  "{group: leads, wait: 1h}]}",
     SATURDAY, "",
     "Sat 10:00 notified 1; Sat 11:00 queued 2; Mon 09:00 escalated 2; Mon 10:00 expired;"},
    {"a step is held when no later one can be asked in time",
     OFFICE_LEADS "ladders:\n  default: {steps: [{group: duty, wait: 10m}, {group: leads}]}",
     SATURDAY, ",'expires_in':'1h'", "Sat 10:00 notified 1; Sat 11:00 expired;"},
    {"an extension messages nobody while closed",
     OFFICE_LEADS ONE_STEP("") "actions:\n  X: {on_expiry: escalate}", "2027-01-15T17:30Z",
     ",'expires_in':'1h'",
     "Fri 17:30 notified 1; Fri 18:30 extended 1; Fri 18:30 queued 1; Mon 09:00 escalated 1; Mon "
     "10:00 reminded 1; Mon 11:00 expired;"},
    {"summer time does not shift the hours",
     "calendars:\n  c: {zone: Europe/London, hours: {mon-fri: '09:00-18:00'}}\n" ALONE(
         "calendar: c"),
     "2027-03-26T18:00Z", "",
     "Fri 18:00 queued 1; Mon 08:00 notified 1; Mon 09:00 reminded 1; Mon 10:00 expired;"},
    {"hours cross midnight",
     "calendars:\n  c: {zone: UTC, hours: {fri: '23:00-00:30', sun: '05:00-09:00'}}\n" ALONE(
         "calendar: c"),
     NULL, "",
     "Tue 10:00 queued 1; Fri 23:00 notified 1; Sun 05:00 reminded 1; Sun 05:30 expired;"},
    {"hours that begin in a repeated hour open the first time",
     "calendars:\n  c: {zone: America/New_York, hours: {sun: '01:30-02:30'}}\n" ALONE(
         "calendar: c"),
     "2027-11-07T04:00Z", "",
     "Sun 04:00 queued 1; Sun 05:30 notified 1; Sun 06:30 reminded 1; Sun 07:30 expired;"},
    {"days away are closed", ALONE("away: [2027-01-12..2027-01-13]"), NULL, "",
     "Tue 10:00 queued 1; Thu 00:00 notified 1; Thu 01:00 reminded 1; Thu 02:00 expired;"},
    {"a group is open when any member is",
     OFFICE "  all: {zone: UTC}\npeople:\n  x: {calendar: all}\ngroups:\n  leads: {people: [ann, "
            "x], calendar: office}\n" TWO_STEPS(""),
     SATURDAY, "", "Sat 10:00 notified 1; Sat 10:30 escalated 2; Sat 11:00 expired;"},
    {"a step whose only person may not decide is passed",
     ALONE("") "actions:\n  X: {ladder: finance}", NULL, ",'on_behalf_of':'cat'",
     "Tue 10:00 notified 2; Tue 11:00 expired;"},
};

static void start(const char *config, const char *submitted, const char *fields)
{
    world_start(load(base_config(strstr(config, "actions:")
                                     ? config
                                     : arena_printf(scratch, "%s\nactions:\n  X: {}", config))));
    if (submitted)
        world.now = at(submitted);
    expect_ok(submit(quoted("{'action':{'type':'X'}%s}", fields)));
}

START_TEST(an_unanswered_request_follows_the_expected_timeline)
{
    start(timelines[_i].config, timelines[_i].submitted, timelines[_i].fields);
    advance_time(30 * DAY);
    ck_assert_msg(g_str_equal(timeline(), timelines[_i].timeline), "%s: %s",
                  timelines[_i].description, timeline());
}
END_TEST

START_TEST(a_request_that_expires_before_working_hours_is_rejected_with_their_start)
{
    start(OFFICE_LEADS ONE_STEP(""), SATURDAY, ",'expires_in':'2h'");
    expect("status", "rejected");
    expect("reason", "nobody_available");
    assert_contains(view_field("message"), "2027-01-18T09:00:00Z");
}
END_TEST

START_TEST(after_an_outage_a_step_gets_its_whole_wait)
{
    start(OFFICE_LEADS TWO_STEPS(""), SATURDAY, "");
    expect("queued_until", "2027-01-18T09:00:00Z");
    world.now = at("2027-01-18T09:05Z");
    advance_time(DAY);
    ck_assert_str_eq(
        timeline(),
        "Sat 10:00 queued 1; Mon 09:05 notified 1; Mon 09:35 escalated 2; Mon 10:05 expired;");
}
END_TEST

START_TEST(a_timer_that_is_barely_late_does_not_shift_the_ladder)
{
    start("", NULL, "");
    jump(15 * MINUTE + 300);
    fire_timers();
    expect("step", "2");
    expect("expires_at", "2027-01-12T15:15:00Z");
}
END_TEST

START_TEST(an_outage_past_the_expiry_messages_nobody)
{
    start("", NULL, ",'default_on_expiry':'escalate'");
    jump(2 * DAY);
    fire_timers();
    ck_assert_str_eq(timeline(), "Tue 10:00 notified 1; Thu 10:00 expired;");
}
END_TEST

START_TEST(an_unreachable_step_escalates_unless_it_is_the_last)
{
    start("", NULL, "");
    jump(MINUTE - 1);
    deliver("chat", DELIVERY_RETRY);
    expect("step", "1");
    jump(1);
    deliver("chat", DELIVERY_RETRY);
    expect("step", "2");
    deliver("chat", DELIVERY_FAILED);
    deliver("pager", DELIVERY_FAILED);
    expect("step", "3");
    expect("status", "pending");
}
END_TEST

START_TEST(a_retry_waits_for_working_hours_and_is_dropped_once_stale)
{
    start(OFFICE_LEADS ONE_STEP(""), "2027-01-15T17:59Z", "");
    Message message = {world.request->id, "chat", .version = 1};
    ck_assert_int_eq(delivery_due(world.config, world.request, &message, world.now), world.now);
    ck_assert_int_eq(delivery_due(world.config, world.request, &message, world.now + MINUTE),
                     at("2027-01-18T09:00Z"));
    approve("ann");
    ck_assert_int_eq(delivery_due(world.config, world.request, &message, world.now), NEVER);
}
END_TEST

START_TEST(an_approval_does_not_shorten_the_time_for_other_approvers)
{
    start(OFFICE_LEADS "ladders:\n  default: {steps: [{group: duty, wait: 15m}, {group: "
                       "finance}]}\nactions:\n  X: {approvals: 2}",
          NULL, "");
    expect_ok(approve("cat"));
    advance_time(HOUR);
    expect("expires_at", "2027-01-12T11:15:00Z");
    expect_ok(approve("dan"));
}
END_TEST

START_TEST(a_reload_reschedules_a_queued_request)
{
    start(OFFICE_LEADS ONE_STEP(""), SATURDAY, "");
    world_reload(load(base_config(ONE_STEP("") "actions:\n  X: {}")));
    expect("queued_until", "null");
    expect("expires_at", "2027-01-16T12:00:00Z");
}
END_TEST

#define APPROVE_ON_EXPIRY                                                                       \
    "triggers: [{when: {reversible: {exists: true}}}]\n"                                        \
    "actions:\n  X: {risk: low, on_expiry: approve, rules: [{when: {action.n: {gt: 5}}, then: " \
    "ask}]}"

static const char *const expiry_cases[][3] = {
    {"", "", "approved"},
    {",'expires_in':'1d'", "", "approved"},
    {",'expires_in':'5h'", "", "expired"},
    {",'signals':['pii']", "", "expired"},
    {",'risk':'medium'", "", "expired"},
    {",'kind':'review'", "", "expired"},
    {",'default_on_expiry':'reject'", "", "expired"},
    {"", "undelivered", "expired"},
    {"", "delivered soon", "approved"},
    {"", "delivered late", "expired"},
    {"", "clock set back", "expired"},
    {"", "unknown", "expired"},
    {"", "escalated", "expired"},
    {"", "asked before", "expired"},
    {"", "down", "expired"},
    {"", "late no", "expired"},
    {"", "tightened", "expired"},
    {"", "restarted", "expired"},
    {"", "refused no", "expired"},
    {"", "lengthened", "expired"},
    {",'reversible':false", "", "expired"},
};

START_TEST(only_a_delivered_uncontested_low_risk_request_is_approved_on_expiry)
{
    const char *scenario = expiry_cases[_i][1];
    const char *request =
        quoted("{'action':{'type':'X','n':%s}%s}", g_str_equal(scenario, "unknown") ? "null" : "1",
               expiry_cases[_i][0]);
    world_start(load(base_config(APPROVE_ON_EXPIRY)));
    if (g_str_equal(scenario, "asked before"))
        submit(request);
    expect_ok(submit(request));
    if (g_str_has_prefix(scenario, "delivered"))
        advance_time(g_str_equal(scenario, "delivered soon") ? 10 * MINUTE : 2 * HOUR);
    if (g_str_equal(scenario, "clock set back"))
        world.clock_set_back = MINUTE;
    if (!g_str_equal(scenario, "undelivered"))
        deliver("chat", DELIVERY_DONE);
    if (g_str_equal(scenario, "escalated"))
        expect_ok(decide("ann", "{'decision':'escalate','version':1}"));
    if (g_str_equal(scenario, "restarted"))
        world.up_since = world.now + 1;
    if (g_str_equal(scenario, "refused no"))
        ck_assert_str_eq(decide("ann", "{'decision':'reject','version':7}"), "stale_version");
    if (g_str_equal(scenario, "lengthened"))
        world_reload(
            load(base_config("actions:\n  X: {risk: low, on_expiry: approve, expires_in: 9h}")));
    if (g_str_equal(scenario, "tightened"))
        world_reload(load(base_config("actions:\n  X: {}")));
    if (g_str_equal(scenario, "down") || g_str_equal(scenario, "late no"))
        world.now = world.request->expires_at + 1;
    if (g_str_equal(scenario, "down"))
        world.up_since = world.now;
    if (g_str_equal(scenario, "late no"))
        reject("ann");
    advance_time(2 * DAY);
    expect("status", expiry_cases[_i][2]);
}
END_TEST

void add_escalation_tests(TCase *tests)
{
    ADD_TABLE(tests, an_unanswered_request_follows_the_expected_timeline, timelines);
    tcase_add_test(tests, a_request_that_expires_before_working_hours_is_rejected_with_their_start);
    tcase_add_test(tests, after_an_outage_a_step_gets_its_whole_wait);
    tcase_add_test(tests, a_timer_that_is_barely_late_does_not_shift_the_ladder);
    tcase_add_test(tests, an_outage_past_the_expiry_messages_nobody);
    tcase_add_test(tests, an_unreachable_step_escalates_unless_it_is_the_last);
    tcase_add_test(tests, a_retry_waits_for_working_hours_and_is_dropped_once_stale);
    tcase_add_test(tests, an_approval_does_not_shorten_the_time_for_other_approvers);
    tcase_add_test(tests, a_reload_reschedules_a_queued_request);
    ADD_TABLE(tests, only_a_delivered_uncontested_low_risk_request_is_approved_on_expiry,
              expiry_cases);
}
