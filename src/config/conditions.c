#include "config/loader.h"

#include "model/submission.h"
#include "util/decimal.h"

#include <string.h>

enum { MAX_DEPTH_NOT = 2, MAX_MATCHING_STEPS = 5000000, HIGHEST_RECENT_COUNT = 100000 };

static const char *const computed[] = {"recent", "track_record", NULL};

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
        Names known = names_with(arena, names_with(arena, fields, computed[0]), computed[1]);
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

/* Requests are kept with these in lower case, so what they are compared with must be too. */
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

static GRegex *compile(Loader *loader, Setting setting, const char *pattern,
                       GRegexCompileFlags flags)
{
    g_autoptr(GError) error = NULL;
    /* Otherwise "^ls$" would also match "ls" and a new line. */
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
    /* PCRE limits the work for each starting point, so a search may take quadratic time. Written as
     * one anchored match, all of it is under the limit. The pattern alone is compiled for its
     * errors. */
    const char *bounded =
        arena_printf(loader->arena, "(*LIMIT_MATCH=%d)(*NO_AUTO_POSSESS)\\A(?s:.*?)(?:%s\\E)",
                     MAX_MATCHING_STEPS, test->operand->text);
    compile(loader, setting, test->operand->text, 0);
    test->pattern = compile(loader, setting, bounded, 0);
    test->caseless_pattern = compile(loader, setting, bounded, G_REGEX_CASELESS);
}

static const Json *load_bound(Setting setting, const char *path)
{
    const Json *bound = setting_number(setting);
    bool is_share = g_str_has_prefix(path, "confidence") || g_str_equal(path, "track_record");
    if (bound && is_share &&
        (decimal_compare(bound->text, "0") < 0 || decimal_compare(bound->text, "1") > 0))
        setting_error(setting, "%s runs from 0 to 1. Write 0.95, or 95%%.", path);
    return bound;
}

static Test load_test(Loader *loader, Setting setting, TestKind kind, const char *path, int depth);

static Test load_negated(Loader *loader, Setting setting, const char *path, int depth)
{
    if (!setting_is_map(setting))
        return load_one_of(loader, setting, path);
    setting_allow_keys(setting, test_names);
    Settings tests = setting_entries(setting);
    if (tests.count == 1 && depth < MAX_DEPTH_NOT)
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
        int truth = setting_keyword(setting, NAMES("false", "true", "no", "yes"), 0) % 2;
        test.operand = json_read_own(loader->arena, truth ? "true" : "false");
    } else {
        test.operand = load_bound(setting, path);
    }
    if (kind == TEST_MORE_WORDS_THAN && test.operand && !g_str_equal(test.operand->text, "0"))
        setting_count(setting, 0);
    return test;
}

/* Adds a condition like `model` for each test among a map's entries. Returns how many. */
static int add_tests(Loader *loader, GArray *conditions, Setting map, Condition model)
{
    int count = 0;
    Settings entries = setting_entries(map);
    FOR_EACH(entry, entries.items, entries.count) {
        int kind = keyword_find(test_names, entry->name);
        if (kind < 0)
            continue;
        model.test = load_test(loader, *entry, kind, model.path, 0);
        if (model.subject == SUBJECT_RECENT && model.test.operand) {
            double bound = g_ascii_strtod(model.test.operand->text, NULL);
            if (bound < 0 || bound > HIGHEST_RECENT_COUNT)
                setting_error(*entry, "This must be from 0 to %d.", HIGHEST_RECENT_COUNT);
            else
                model.count_up_to = (int)bound + 1;
        }
        g_array_append_val(conditions, model);
        count++;
    }
    return count;
}

static const RecentIndex *watch_for(Loader *loader, const char *types, const char *path)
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

/* Fills in what is to be tested, and checks the keys of the map of tests. */
static Condition load_subject(Loader *loader, Setting entry, const char *types)
{
    int which = keyword_find(computed, entry.name);
    if (which < 0) {
        if (setting_is_map(entry))
            setting_allow_keys(entry, test_names);
        return (Condition){SUBJECT_PATH, .path = load_path(loader, entry, entry.name)};
    }
    Condition model = {SUBJECT_RECENT + which, .path = computed[which]};
    if (model.subject == SUBJECT_TRACK_RECORD) {
        setting_allow_keys(entry, NAMES("lt", "lte", "gt", "gte"));
        return model;
    }
    setting_allow_keys(entry, NAMES("same", "within", "lt", "lte", "gt", "gte"));
    Setting same = setting_require(entry, "same");
    const char *path = load_path(loader, same, setting_text(same));
    model.within = setting_period(setting_require(entry, "within"), 0);
    model.recent_index = path ? watch_for(loader, types, path) : NULL;
    return model;
}

void load_conditions(Loader *loader, Setting when, const char *types, Rule *rule)
{
    g_autoptr(GArray) conditions = g_array_new(FALSE, FALSE, sizeof(Condition));
    Settings entries = setting_entries(when);
    if (setting_given(when) && !entries.count)
        setting_error(when, "This has no tests. Leave `when` out for a rule that always holds.");
    FOR_EACH(entry, entries.items, entries.count) {
        Condition model = load_subject(loader, *entry, types);
        if (!model.path || !setting_given(*entry))
            break;
        if (model.subject == SUBJECT_PATH && !setting_is_map(*entry)) {
            model.test = load_one_of(loader, *entry, model.path);
            g_array_append_val(conditions, model);
        } else if (!add_tests(loader, conditions, *entry, model)) {
            setting_error(*entry, "This needs a test, such as gte: 3.");
        }
    }
    rule->conditions =
        arena_copy(loader->arena, conditions->data, conditions->len * sizeof(Condition));
    rule->count = (int)conditions->len;
}
