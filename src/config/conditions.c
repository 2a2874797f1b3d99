/* Loads the conditions in a rule's `when`, and validates paths into a request. */
#include "config/loader.h"

#include "model/submission.h"
#include "util/decimal.h"

#include <string.h>

enum { MAX_NOT_DEPTH = 2, MAX_MATCHING_STEPS = 5000000, MAX_RECENT_COUNT = 100000 };

static const char *const computed_subjects[] = {"recent", "track_record", NULL};

const char *load_path(Loader *loader, Setting setting, const char *path)
{
    if (!path)
        return NULL;
    g_autoptr(Arena) arena = arena_new();
    Names fields = names_without(arena, submission_fields, "checkpoint");
    const char *rest = path + strcspn(path, ".");
    g_autofree char *first = g_strndup(path, (size_t)(rest - path));
    int field = keyword_find(fields, first);
    if (field < 0) {
        Names known = names_with(arena, names_with(arena, fields, computed_subjects[0]),
                                 computed_subjects[1]);
        g_autofree char *hint = names_suggest(known, first);
        setting_error(setting,
                      "A request has no field \"%s\". %s A member of the action is written "
                      "action.%s.",
                      first, hint, path);
        return NULL;
    }
    if (g_str_has_suffix(path, ".") || strstr(path, "..") || strpbrk(path, "[]"))
        setting_error(setting,
                      "\"%s\" is not a path, such as action.amount or action.items.0.price.", path);
    return arena_printf(loader->arena, "%s%s", fields[field], rest);
}

/* Requests store `kind`, `risk` and `signals` in lower case, so operands for those paths must be in
 * lower case too. */
static const Json *load_operand(Loader *loader, Setting setting, const char *path)
{
    Names keywords = g_str_equal(path, "kind")   ? kind_names
                     : g_str_equal(path, "risk") ? risk_names
                                                 : NULL;
    if (keywords)
        return json_new_string(loader->arena, keywords[setting_keyword(setting, keywords, 0)]);
    const char *signal = g_str_equal(path, "signals") ? setting_text(setting) : NULL;
    if (!signal)
        return setting_value(setting);
    g_autofree char *lower = g_strdelimit(g_utf8_strdown(signal, -1), "- ", '_');
    return json_new_string(loader->arena, lower);
}

static Test load_one_of(Loader *loader, Setting setting, const char *path)
{
    Settings items = setting_items(setting);
    if (!items.count)
        setting_error(setting,
                      "There is nothing to test. For a missing field, use {exists: false}.");
    if (g_str_equal(path, "signals"))
        setting_error(setting, "signals is a list. Test it with {contains: NAME}.");
    Json *values = ARENA_NEW(loader->arena, Json, items.count);
    for (int i = 0; i < items.count; i++) {
        const Json *value = load_operand(loader, items.items[i], path);
        if (value)
            values[i] = *value;
    }
    Json list = {JSON_ARRAY, (uint32_t)items.count, .items = values};
    return (Test){TEST_ONE_OF, .operand = arena_copy(loader->arena, &list, sizeof list)};
}

static GRegex *compile_regex(Loader *loader, Setting setting, const char *pattern,
                             GRegexCompileFlags flags)
{
    g_autoptr(GError) error = NULL;
    /* Without G_REGEX_DOLLAR_ENDONLY, "^ls$" would also match "ls" followed by a newline. */
    GRegex *regex = g_regex_new(pattern, flags | G_REGEX_DOLLAR_ENDONLY, 0, &error);
    if (regex)
        return arena_adopt(loader->arena, regex, (GDestroyNotify)g_regex_unref);
    setting_error(setting, "%s.", error->message);
    return NULL;
}

static void load_pattern(Loader *loader, Setting setting, Test *test)
{
    test->operand = setting_value(setting);
    if (!test->operand)
        return;
    if (test->operand->type != JSON_STRING)
        test->operand = json_new_string(loader->arena, setting_text(setting));
    /* PCRE applies its match limit to each starting position, so an unanchored search may take
     * quadratic time. Rewriting the search as one anchored match puts all the work under one limit.
     * The original pattern is compiled too, only to report its syntax errors. */
    const char *bounded =
        arena_printf(loader->arena, "(*LIMIT_MATCH=%d)(*NO_AUTO_POSSESS)\\A(?s:.*?)(?:%s\\E)",
                     MAX_MATCHING_STEPS, test->operand->text);
    compile_regex(loader, setting, test->operand->text, 0);
    test->pattern = compile_regex(loader, setting, bounded, 0);
    test->caseless_pattern = compile_regex(loader, setting, bounded, G_REGEX_CASELESS);
}

static const Json *load_bound(Setting setting, const char *path)
{
    const Json *bound = setting_number(setting);
    bool is_fraction = g_str_has_prefix(path, "confidence") || g_str_equal(path, "track_record");
    if (bound && is_fraction &&
        (decimal_compare(bound->text, "0") < 0 || decimal_compare(bound->text, "1") > 0))
        setting_error(setting, "%s must be from 0 to 1. Write 0.95, or 95%%.", path);
    return bound;
}

static Test load_test(Loader *loader, Setting setting, TestKind kind, const char *path, int depth);

static Test load_negated(Loader *loader, Setting setting, const char *path, int depth)
{
    if (!setting_is_map(setting))
        return load_one_of(loader, setting, path);
    setting_allow_keys(setting, test_names);
    Settings tests = setting_entries(setting);
    if (tests.count == 1 && depth < MAX_NOT_DEPTH)
        return load_test(loader, tests.items[0], keyword_find(test_names, tests.items[0].name),
                         path, depth + 1);
    setting_error(setting, "`not` takes a value, a list of values, or one test.");
    return (Test){0};
}

static Test load_test(Loader *loader, Setting setting, TestKind kind, const char *path, int depth)
{
    Test test = {.kind = kind};
    if (kind == TEST_NOT) {
        Test negated = load_negated(loader, setting, path, depth);
        test.negated = arena_copy(loader->arena, &negated, sizeof negated);
    } else if (kind == TEST_CONTAINS) {
        test.operand = load_operand(loader, setting, path);
    } else if (kind == TEST_MATCHES) {
        load_pattern(loader, setting, &test);
    } else if (kind == TEST_EXISTS) {
        int is_true = setting_keyword(setting, NAMES("false", "true", "no", "yes"), 0) % 2;
        test.operand = json_read_own(loader->arena, is_true ? "true" : "false");
    } else {
        test.operand = load_bound(setting, path);
    }
    if (kind == TEST_MORE_WORDS_THAN && test.operand && !g_str_equal(test.operand->text, "0"))
        setting_count(setting, 0);
    return test;
}

/* Adds a copy of `base` for each test among the map's entries. Returns the number added. */
static int add_tests(Loader *loader, GArray *conditions, Setting map, Condition base)
{
    int count = 0;
    Settings entries = setting_entries(map);
    FOR_EACH(entry, entries.items, entries.count) {
        int kind = keyword_find(test_names, entry->name);
        if (kind < 0)
            continue;
        base.test = load_test(loader, *entry, kind, base.path, 0);
        if (base.subject == SUBJECT_RECENT && base.test.operand) {
            double bound = g_ascii_strtod(base.test.operand->text, NULL);
            if (bound < 0 || bound > MAX_RECENT_COUNT)
                setting_error(*entry, "This must be from 0 to %d.", MAX_RECENT_COUNT);
            else
                base.count_up_to = (int)bound + 1;
        }
        g_array_append_val(conditions, base);
        count++;
    }
    return count;
}

static const RecentIndex *recent_index_for(Loader *loader, const char *types, const char *path)
{
    GPtrArray *recent_indexes = loader->config->recent_indexes;
    for (guint i = 0; i < recent_indexes->len; i++) {
        const RecentIndex *recent_index = recent_indexes->pdata[i];
        if (g_str_equal(recent_index->types, types) && g_str_equal(recent_index->path, path))
            return recent_index;
    }
    RecentIndex *recent_index = ARENA_NEW(loader->arena, RecentIndex, 1);
    *recent_index = (RecentIndex){types, g_pattern_spec_new(types), path};
    arena_adopt(loader->arena, recent_index->pattern, (GDestroyNotify)g_pattern_spec_free);
    g_ptr_array_add(recent_indexes, recent_index);
    return recent_index;
}

/* Returns a condition with only its subject filled in, and checks the keys of the map of tests. */
static Condition load_subject(Loader *loader, Setting entry, const char *types)
{
    int which = keyword_find(computed_subjects, entry.name);
    if (which < 0) {
        if (setting_is_map(entry))
            setting_allow_keys(entry, test_names);
        return (Condition){SUBJECT_PATH, .path = load_path(loader, entry, entry.name)};
    }
    Condition base = {SUBJECT_RECENT + which, .path = computed_subjects[which]};
    if (base.subject == SUBJECT_TRACK_RECORD) {
        setting_allow_keys(entry, NAMES("lt", "lte", "gt", "gte"));
        return base;
    }
    setting_allow_keys(entry, NAMES("same", "within", "lt", "lte", "gt", "gte"));
    Setting same = setting_require(entry, "same");
    const char *path = load_path(loader, same, setting_text(same));
    base.within = setting_period(setting_require(entry, "within"), 0);
    base.recent_index = path ? recent_index_for(loader, types, path) : NULL;
    return base;
}

void load_conditions(Loader *loader, Setting when, const char *types, Rule *rule)
{
    g_autoptr(GArray) conditions = g_array_new(FALSE, FALSE, sizeof(Condition));
    Settings entries = setting_entries(when);
    if (setting_given(when) && !entries.count)
        setting_error(when, "This has no tests. Leave `when` out for a rule that always matches.");
    FOR_EACH(entry, entries.items, entries.count) {
        Condition base = load_subject(loader, *entry, types);
        if (!base.path || !setting_given(*entry))
            break;
        if (base.subject == SUBJECT_PATH && !setting_is_map(*entry)) {
            base.test = load_one_of(loader, *entry, base.path);
            g_array_append_val(conditions, base);
        } else if (!add_tests(loader, conditions, *entry, base)) {
            setting_error(*entry, "This needs a test, such as gte: 3.");
        }
    }
    rule->conditions =
        arena_copy(loader->arena, conditions->data, conditions->len * sizeof(Condition));
    rule->count = (int)conditions->len;
}
