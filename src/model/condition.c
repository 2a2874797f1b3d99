#include "model/condition.h"

#include "util/decimal.h"
#include "util/json_write.h"
#include "util/text.h"

#include <string.h>

const char *const test_names[] = {
    "lt", "lte", "gt", "gte", "not", "contains", "matches", "more_words_than", "exists", NULL};

static Truth truth_of(bool is_true)
{
    return is_true ? TRUTH_TRUE : TRUTH_FALSE;
}

/* `folded` is the case-folded form of `scalar` if that is a string, and otherwise NULL. */
static Truth equals(const Json *item, const Json *scalar, const char *folded)
{
    if (item->type != scalar->type)
        return TRUTH_UNKNOWN;
    if (item->length == scalar->length && memcmp(item->text, scalar->text, item->length) == 0)
        return TRUTH_TRUE;
    g_autofree char *folded_item = folded ? text_fold(item->text) : NULL;
    return folded && g_str_equal(folded, folded_item) ? TRUTH_UNKNOWN : TRUTH_FALSE;
}

static Truth equals_any(const Json *scalar, const Json *list)
{
    g_autofree char *folded = scalar->type == JSON_STRING ? text_fold(scalar->text) : NULL;
    Truth best = TRUTH_FALSE;
    FOR_EACH(item, list->items, list->length) {
        Truth truth = equals(item, scalar, folded);
        best = MAX(best, truth);
    }
    return best;
}

static Truth compare_to_bound(TestKind kind, const Json *value, const Json *bound)
{
    if (value->type != JSON_NUMBER)
        return TRUTH_UNKNOWN;
    int order = decimal_compare(value->text, bound->text);
    if (order == 0)
        return truth_of(kind == TEST_LTE || kind == TEST_GTE);
    return truth_of((order < 0) == (kind == TEST_LT || kind == TEST_LTE));
}

static Truth contains(const Json *value, const Json *part)
{
    if (value->type == JSON_ARRAY)
        return equals_any(part, value);
    if (!json_is_c_string(value) || part->type != JSON_STRING)
        return TRUTH_UNKNOWN;
    if (strstr(value->text, part->text))
        return TRUTH_TRUE;
    g_autofree char *folded = g_utf8_casefold(value->text, -1);
    g_autofree char *folded_part = g_utf8_casefold(part->text, -1);
    return strstr(folded, folded_part) ? TRUTH_UNKNOWN : TRUTH_FALSE;
}

static Truth search(const GRegex *pattern, const char *text)
{
    g_autoptr(GError) error = NULL;
    bool found = g_regex_match_full(pattern, text, -1, 0, 0, NULL, &error);
    return error ? TRUTH_UNKNOWN : truth_of(found);
}

static Truth matches(const Test *test, const Json *value)
{
    if (!json_is_c_string(value))
        return TRUTH_UNKNOWN;
    Truth exact = search(test->pattern, value->text);
    if (exact != TRUTH_FALSE)
        return exact;
    g_autofree char *trimmed = text_trim(value->text);
    return search(test->caseless_pattern, trimmed) == TRUTH_FALSE ? TRUTH_FALSE : TRUTH_UNKNOWN;
}

static Truth has_more_words(const Json *value, const Json *bound)
{
    if (!json_is_c_string(value))
        return TRUTH_UNKNOWN;
    int64_t words = 0;
    bool in_word = false;
    for (const char *at = value->text; *at; at = g_utf8_next_char(at)) {
        bool is_letter = !g_unichar_isspace(g_utf8_get_char(at));
        words += is_letter && !in_word;
        in_word = is_letter;
    }
    return truth_of(words > g_ascii_strtoll(bound->text, NULL, 10));
}

Truth test_value(const Test *test, const Json *value)
{
    if (!value && test->kind != TEST_EXISTS && test->kind != TEST_NOT)
        return TRUTH_UNKNOWN;
    switch (test->kind) {
    case TEST_LT:
    case TEST_LTE:
    case TEST_GT:
    case TEST_GTE:
        return compare_to_bound(test->kind, value, test->operand);
    case TEST_NOT:
        return TRUTH_TRUE - test_value(test->negated, value);
    case TEST_CONTAINS:
        return contains(value, test->operand);
    case TEST_MATCHES:
        return matches(test, value);
    case TEST_MORE_WORDS_THAN:
        return has_more_words(value, test->operand);
    case TEST_EXISTS:
        return truth_of((value != NULL) == g_str_equal(test->operand->text, "true"));
    case TEST_ONE_OF:
        return equals_any(value, test->operand);
    }
    return TRUTH_UNKNOWN;
}

void test_describe(GString *out, const Test *test)
{
    if (test->kind != TEST_ONE_OF)
        g_string_append_printf(out, "%s ", test_names[test->kind]);
    if (test->kind == TEST_NOT) {
        test_describe(out, test->negated);
        return;
    }
    bool single = test->kind == TEST_ONE_OF && test->operand->length == 1;
    g_autoptr(GString) operand = g_string_new(NULL);
    json_put(operand, NULL, single ? test->operand->items : test->operand);
    g_string_append_printf(out, "%s%s", test->kind == TEST_ONE_OF && !single ? "one of " : "",
                           operand->str);
}
