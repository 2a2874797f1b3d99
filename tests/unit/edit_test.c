/* Tests of edits that an approver makes to an action. */
#include "world.h"

#include "util/typed_value.h"

#define POLICY                                                                \
    "actions:\n  PAY:\n    mask: {action.bank.iban: [finance]}\n    rules:\n" \
    "    - {when: {action.amount: {gt: 9000}}, then: deny}\n"                 \
    "    - {when: {action.amount: {gt: 5000}}, then: ask, ladder: finance}\n" \
    "    - {when: {action.amount: {gt: 1000}}, then: ask, approvals: 2}\n"    \
    "    - {when: {action.amount: {lt: 10}}, then: allow, risk: low}\n"       \
    "  FIXED: {editable: [action.amount]}"

static void start(const char *type, int amount)
{
    world_start(load(base_config(POLICY)));
    expect_ok(submit(quoted("{'action':{'type':'%s','amount':%d,'bank':{'iban':'DE1'},'api_key':'k'"
                            ",'to':['a']},'checkpoint':1.0}",
                            type, amount)));
}

static const char *modify(const char *who, const char *changes)
{
    return decide(who, quoted("{'decision':'modify','version':%d,'changes':{%s}}",
                              world.request->version, changes));
}

START_TEST(the_original_action_cannot_be_redeemed_after_an_edit)
{
    start("PAY", 500);
    const char *original = view_field("action");
    const char *hash = view_field("action_hash");
    expect_ok(modify("ann", "'action.amount':400"));
    expect("status", "modified");
    expect("version", "2");
    expect("decision.changes", "{'action.amount':400}");
    expect("edits", "[{'by':'ann','from':500,'path':'action.amount','to':400}]");
    expect("checkpoint", "1");
    ck_assert_str_ne(view_field("action_hash"), hash);
    ck_assert_str_eq(redeem_with("bot", view_field("token"), original, NULL), "action_mismatch");
    expect_ok(redeem());
}
END_TEST

START_TEST(an_edit_voids_every_vote)
{
    start("PAY", 2000);
    approve("ann");
    expect_ok(modify("bob", "'action.amount':3000"));
    expect("status", "pending");
    expect("approvals.by", "['bob']");
    ck_assert_str_eq(decide("ann", "{'decision':'approve','version':1}"), "stale_version");
    assert_contains(world.detail, "edited by Bob");
    ck_assert_str_eq(sql("SELECT substr(payload, length(payload) - 1, 1) FROM audit WHERE type = "
                         "'notified' ORDER BY seq"),
                     "1 2");
    expect_ok(approve("ann"));
    expect("status", "modified");
    expect("decision.by", "['bob','ann']");
}
END_TEST

START_TEST(an_edit_that_needs_other_approvers_is_routed_to_them)
{
    start("PAY", 500);
    expect_ok(modify("ann", "'action.amount':6000"));
    ck_assert_str_eq(
        quoted("%s %s %s", view_field("status"), view_field("group"), view_field("approvals.by")),
        "pending finance []");
    ck_assert_str_eq(approve("ann"), "not_entitled");
    expect_ok(approve("cat"));
    expect_ok(redeem());
}
END_TEST

START_TEST(an_edit_that_the_policy_would_allow_needs_only_its_editor)
{
    start("PAY", 2000);
    expect_ok(modify("ann", "'action.amount':5"));
    expect("status", "modified");
    expect_ok(redeem());
}
END_TEST

static const char *const refused_edits[][4] = {
    {"PAY", "ann", "'action.amount':9001", "denies"},
    {"PAY", "ann", "'action.amount':'4'", "must stay a number"},
    {"PAY", "ann", "'action.amount':500.0", "as it is"},
    {"PAY", "ann", "'action.type':'READ'", "what the action is"},
    {"PAY", "ann", "'amount':1", "not a path"},
    {"PAY", "ann", "'action':{'type':'READ'}", "not a path"},
    {"PAY", "ann", "'confidence':1", "not a path"},
    {"PAY", "ann", "'action.to.1':'b'", "no such path"},
    {"PAY", "ann", "'action.to':['b'],'action.to.0':'c'", "its parent"},
    {"PAY", "ann", "'action.bank.iban':'XX'", "masked"},
    {"PAY", "ann", "'action.bank':{}", "masked"},
    {"PAY", "cat", "'action.api_key':'x'", "masked"},
    {"FIXED", "ann", "'action.to':[]", "only action.amount"},
};

START_TEST(a_refused_edit_changes_nothing)
{
    start(refused_edits[_i][0], 500);
    const char *before = view_field("");
    ck_assert_str_eq(modify(refused_edits[_i][1], refused_edits[_i][2]), "edit_refused");
    assert_contains(world.detail, refused_edits[_i][3]);
    expect("", before);
}
END_TEST

START_TEST(an_edit_to_a_masked_path_is_masked)
{
    start("PAY", 2000);
    expect_ok(modify("cat", "'action.bank.iban':'FR2'"));
    approve("ann");
    ck_assert_ptr_null(strstr(view_field_for(person("ann"), ""), "FR2"));
    ck_assert_ptr_null(strstr(view_field_for(person("ann"), ""), "DE1"));
    ck_assert_str_eq(view_field_for(person("cat"), "decision.changes"),
                     "{'action.bank.iban':'FR2'}");
}
END_TEST

/* Each row: the `editable` setting, the changes, and part of the error (NULL if accepted). */
static const char *const bounded_edits[][3] = {
    {"[action.*]", "'action.n':-50", "sign"},
    {"[action.*]", "'action.text':'-50'", "sign"},
    {"[action.*]", "'action.n':0", NULL},
    {"[action.*]", "'action.N':5", "but n is"},
    {"{action.text: {max: 60}}", "'action.text':'1.500'", "can mean 1500"},
    {"[action.*]", "'action.n':null", "must stay a number"},
    {"[action.*]", "'action.in':{'n':'5'}", "action.in.n must stay a number"},
    {"[action.*]", "'action.in':{'n':-5}", "action.in.n cannot change its sign"},
    {"[action.*]", "'action.list':[true]", "action.list.0 must stay a number"},
    {"{action.n: {min: -100}}", "'action.n':-50", NULL},
    {"{action.n: {min: 10, max: 500}}", "'action.n':500", NULL},
    {"{action.n: {min: 10, max: 500}}", "'action.n':500.01", "at most 500"},
    {"{action.n: {min: 10, max: 500}}", "'action.n':9", "at least 10"},
    {"{action.n: [100, 300]}", "'action.n':3e2", NULL},
    {"{action.n: [100, 300]}", "'action.n':150", "one of [100,300]"},
    {"{action.n: Only Lower}", "'action.n':201", "lower than the 200"},
    {"{action.n: {only: lower}}", "'action.n':199", NULL},
    {"{action.text: {max: 60}}", "'action.text':'lots'", "must be a number"},
    {"[action.in, {action.in.n: {max: 9}}]", "'action.in':{'n':10}", "at most 9"},
    {"[action.in, {action.in.n: {max: 9}}]", "'action.in':{}", "must be a number"},
    {"[action.in.*]", "'action.in.n':6", NULL},
    {"[action.in.*]", "'action.n':6", "only action.in.*"},
    {"[action.*]", "'action.type':'Y'", "cannot be changed"},
};

START_TEST(an_edit_must_respect_type_sign_and_bounds)
{
    world_start(load(
        base_config(arena_printf(scratch, "actions:\n  X: {editable: %s}", bounded_edits[_i][0]))));
    submit("{'action':{'type':'X','n':200,'text':'50','in':{'n':5},'list':[1]}}");
    ck_assert_str_eq(modify("ann", bounded_edits[_i][1]),
                     bounded_edits[_i][2] ? "edit_refused" : "ok");
    assert_contains(world.detail, bounded_edits[_i][2] ? bounded_edits[_i][2] : "");
}
END_TEST

/* Each row: the typed text, and either its value or part of the error. */
static const char *const numbers[][2] = {
    {"1,250,000", "1250000"},
    {"1.250.000", "1250000"},
    {"1 250,5", "1250.5"},
    {"1\u00A0250", "1250"},
    {"1.250,50", "1250.5"},
    {"12,50,000", "1250000"},
    {"1'250.5", "1250.5"},
    {" +49.90 ", "49.9"},
    {"1,50", "1.5"},
    {"0.125", "0.125"},
    {"1234.567", "1234.567"},
    {"\u22125", "-5"},
    {"１２", "12"},
    {"9007199254740993", "9007199254740993"},
    {"1.500", "can mean 1500 or 1.5"},
    {"12,345", "can mean 12345 or 12.345"},
    {"1,2,3", "must be a number"},
    {"12 34", "must be a number"},
    {"5k", "must be a number"},
    {"", "must be a number"},
};

START_TEST(an_ambiguous_or_malformed_typed_number_is_refused)
{
    g_autoptr(GError) error = NULL;
    const Json *value = typed_value_read(scratch, "n", JSON_NUMBER, numbers[_i][0], &error);
    if (strchr(numbers[_i][1], ' '))
        assert_contains(error ? error->message : "", numbers[_i][1]);
    else
        ck_assert_pstr_eq(value ? value->text : NULL, numbers[_i][1]);
}
END_TEST

void add_edit_tests(TCase *tests)
{
    tcase_add_test(tests, the_original_action_cannot_be_redeemed_after_an_edit);
    tcase_add_test(tests, an_edit_voids_every_vote);
    tcase_add_test(tests, an_edit_that_needs_other_approvers_is_routed_to_them);
    tcase_add_test(tests, an_edit_that_the_policy_would_allow_needs_only_its_editor);
    ADD_TABLE(tests, a_refused_edit_changes_nothing, refused_edits);
    tcase_add_test(tests, an_edit_to_a_masked_path_is_masked);
    ADD_TABLE(tests, an_edit_must_respect_type_sign_and_bounds, bounded_edits);
    ADD_TABLE(tests, an_ambiguous_or_malformed_typed_number_is_refused, numbers);
}
