/* Tests of the exact JSON reader, the canonical form and decimal comparison. */
#include "suites.h"

#include "util/decimal.h"
#include "util/digest.h"
#include "util/json_write.h"

#include <json-c/json.h>

static const char *canonical(const char *text)
{
    g_autoptr(GError) error = NULL;
    const Json *value = json_read(scratch, text, strlen(text), 64, &error);
    return value ? json_canonical(scratch, value) : arena_text(scratch, error->message);
}

static const char *const forms[][2] = {
    {"1.50", "1.5"},
    {"1e3", "1000"},
    {"-0", "0"},
    {"-0.0e5", "0"},
    {"0.10", "0.1"},
    {"100e-2", "1"},
    {"1E21", "1e+21"},
    {"100000000000000000000", "100000000000000000000"},
    {"0.000001", "0.000001"},
    {"0.0000001", "1e-7"},
    {"-12.5e-9", "-1.25e-8"},
    {"1e400", "1e+400"},
    {"10.01", "10.01"},
    {"9007199254740993", "9007199254740993"},
    {"18446744073709551617", "18446744073709551617"},
    {"1234567890123456789012345", "1.234567890123456789012345e+24"},
    {"\xEF\xBB\xBF { \"b\" : [ ] ,\r\n \"a\" : null }", "{\"a\":null,\"b\":[]}"},
    {"\"\\u0041\\/\\u00e9\\u001f\\n\\u0000\\u007f\"", "\"A/é\\u001f\\n\\u0000\x7f\""},
    {"\"\\ud836\\udc00\"", "\"\xF0\x9D\xA0\x80\""},
    /* By UTF-16 code units, an emoji sorts before U+FB33. */
    {"{\"\\ufb33\":1,\"\\ud83d\\ude00\":2,\"\\u20ac\":3,\"1\":4}",
     "{\"1\":4,\"€\":3,\"😀\":2,\"\xEF\xAC\xB3\":1}"},
};

START_TEST(canonical_form_keeps_every_digit)
{
    ck_assert_str_eq(canonical(forms[_i][0]), forms[_i][1]);
}
END_TEST

static const char *const refused[][2] = {
    {"{\"a\":1,\"a\":2}", "in a: this is a duplicate key"},
    {"{\"x\":[{\"a\":1,\"\\u0061\":2}]}", "in x.0.a: this is a duplicate key"},
    {"{\"to\":1,\"to\\u0000z\":2}", "NUL"},
    {"\"\\ud800\"", "surrogate"},
    {"\"\\udc00\\ud800\"", "surrogate"},
    {"\"\\ud800\\u0041\"", "surrogate"},
    {"\"\xC0\xAF\"", "UTF-8"},
    {"\"\xED\xA0\x80\"", "UTF-8"},
    {"\"\xF4\x90\x80\x80\"", "UTF-8"},
    {"\"\xE2\x82\"", "UTF-8"},
    {"\"a\tb\"", "control character"},
    {"\"\\x41\"", "escape"},
    {"\"\\u12\"", "escape"},
    {"NaN", "expected a value"},
    {"-Infinity", "number"},
    {"1.", "number"},
    {"-.5", "number"},
    {"01", "number"},
    {"1e", "number"},
    {"1e9999999999", "number"},
    {"+1", "expected a value"},
    {"{'a':1}", "double quotes"},
    {"[1,]", "expected a value"},
    {"{\"a\":1,}", "double quotes"},
    {"[,1]", "expected a value"},
    {"[1 2]", "expected ','"},
    {"{} x", "more after"},
    {"{}{}", "more after"},
    {"/* */ 1", "expected a value"},
    {"", "ends too early"},
    {"{\"a\":", "ends too early"},
    {"\"abc\\", "ends too early"},
    {"\xFF\xFE{", "UTF-16"},
    {"{\n  \"a\": tru\n}", "line 2, column 8, in a"},
};

START_TEST(invalid_or_ambiguous_json_is_refused)
{
    assert_contains(canonical(refused[_i][0]), "Invalid JSON");
    assert_contains(canonical(refused[_i][0]), refused[_i][1]);
}
END_TEST

START_TEST(nul_does_not_end_the_text)
{
    ck_assert_ptr_null(json_read(scratch, "{}\0junk", 7, 64, NULL));
}
END_TEST

START_TEST(depth_is_limited)
{
    for (size_t depth = 64; depth <= 65; depth++) {
        g_autofree char *open = g_strnfill(depth, '[');
        g_autofree char *close = g_strnfill(depth, ']');
        const char *text = arena_printf(scratch, "%s%s", open, close);
        ck_assert_int_eq(g_str_equal(canonical(text), text), depth == 64);
    }
}
END_TEST

START_TEST(the_action_hash_covers_the_canonical_form)
{
    /* printf '{"amount":1.5,"type":"x"}' | sha256sum */
    ck_assert_str_eq(
        digest_of_action(json_read_own(scratch, quoted("{'type':'x', 'amount':15e-1}"))).text,
        "sha256:4968f9c6e683da187487ddbe6f565b79012be2ca2e370fb360ab096a225d3917");
}
END_TEST

START_TEST(numbers_compare_exactly)
{
    const char *ascending[] = {"-1e400",
                               "-9007199254740993",
                               "-9007199254740992",
                               "-1.5",
                               "-1e-400",
                               "0",
                               "1e-400",
                               "0.1",
                               "0.10000000000000000001",
                               "0.99",
                               "1",
                               "1.01",
                               "10",
                               "10.5",
                               "9007199254740992",
                               "9007199254740993",
                               "1e400"};
    for (int a = 0; a < (int)G_N_ELEMENTS(ascending); a++)
        for (int b = 0; b < (int)G_N_ELEMENTS(ascending); b++)
            ck_assert_msg(CLAMP(decimal_compare(ascending[a], ascending[b]), -1, 1) ==
                              CLAMP(a - b, -1, 1),
                          "%s, %s", ascending[a], ascending[b]);
    ck_assert_int_eq(decimal_compare("12.50", "1.25e1"), 0);
}
END_TEST

static void append_random_string(GString *out, GRand *rng, int suffix)
{
    static const char *const pieces[] = {"a",       "Z", "\\n", "\\\"", "\\\\",
                                         "\\u00e9", "é", "上",  "😀",    "\\ud83d\\ude00",
                                         "/",       " ", "{",   ","};
    g_string_append_c(out, '"');
    for (int count = g_rand_int_range(rng, 0, 5); count; count--)
        g_string_append(out, pieces[g_rand_int_range(rng, 0, G_N_ELEMENTS(pieces))]);
    g_string_append_printf(out, suffix < 0 ? "\"" : "%d\"", suffix);
}

static void append_random(GString *out, GRand *rng, int depth)
{
    int choice = g_rand_int_range(rng, 0, depth ? 6 : 4);
    if (choice == 0)
        g_string_append_printf(out, "%d", (int)g_rand_int(rng));
    else if (choice == 1)
        g_string_append_printf(out, "%d.%d5e-%d", g_rand_int_range(rng, -99, 99),
                               g_rand_int_range(rng, 0, 999), g_rand_int_range(rng, 0, 30));
    else if (choice == 2)
        append_random_string(out, rng, -1);
    else if (choice == 3)
        g_string_append(out, g_rand_boolean(rng) ? "true" : " null");
    if (choice < 4)
        return;
    g_string_append_c(out, choice == 4 ? '[' : '{');
    for (int count = g_rand_int_range(rng, 0, 5); count; count--) {
        if (choice == 5) {
            append_random_string(out, rng, count);
            g_string_append(out, " : ");
        }
        append_random(out, rng, depth - 1);
        g_string_append(out, count > 1 ? ",\n" : "");
    }
    g_string_append_c(out, choice == 4 ? ']' : '}');
}

/* json-c serves as an independent reference, on input that it is known to parse correctly. */
START_TEST(canonical_form_preserves_the_value_and_is_idempotent)
{
    g_autoptr(GRand) rng = g_rand_new_with_seed(test_seed());
    for (int round = 0; round < 3000; round++) {
        g_autoptr(GString) text = g_string_new("[");
        append_random(text, rng, 4);
        g_string_append_c(text, ']');
        const char *once = canonical(text->str);
        json_object *sent = json_tokener_parse(text->str);
        json_object *kept = json_tokener_parse(once);
        ck_assert_msg(sent && json_object_equal(sent, kept), "%s became %s", text->str, once);
        ck_assert_str_eq(canonical(once), once);
        ck_assert_str_eq(canonical(json_compact(scratch, (Span){text->str, text->len})), once);
        json_object_put(sent);
        json_object_put(kept);

        /* After one byte is corrupted, the text must either be refused or still be valid JSON. */
        text->str[g_rand_int_range(rng, 0, (int)text->len)] = (char)g_rand_int_range(rng, 1, 256);
        const char *damaged = canonical(text->str);
        if (!g_str_has_prefix(damaged, "Invalid JSON"))
            ck_assert_str_eq(canonical(damaged), damaged);
    }
}
END_TEST

START_TEST(paths_are_read_and_set)
{
    const Json *root = json_read_own(scratch, quoted("{'a':[{'b':1},null],'c':2}"));
    ck_assert_str_eq(json_find(root, "a.0.b")->text, "1");
    FOR_EACH_NAME(path, NAMES("a.1", "a.2", "a.00.b", "c.d", "x", ""))
        ck_assert_ptr_null(json_find(root, path));
    const Json *value = json_new_string(scratch, "x");
    ck_assert_str_eq(json_canonical(scratch, json_with_path(scratch, root, "a.0.a", value)),
                     quoted("{'a':[{'a':'x','b':1},null],'c':2}"));
    FOR_EACH_NAME(path, NAMES("a.2", "c.d", "x.y"))
        ck_assert_ptr_null(json_with_path(scratch, root, path, value));
}
END_TEST

void add_json_tests(TCase *tests)
{
    ADD_TABLE(tests, canonical_form_keeps_every_digit, forms);
    ADD_TABLE(tests, invalid_or_ambiguous_json_is_refused, refused);
    tcase_add_test(tests, nul_does_not_end_the_text);
    tcase_add_test(tests, depth_is_limited);
    tcase_add_test(tests, the_action_hash_covers_the_canonical_form);
    tcase_add_test(tests, numbers_compare_exactly);
    tcase_add_test(tests, canonical_form_preserves_the_value_and_is_idempotent);
    tcase_add_test(tests, paths_are_read_and_set);
}
