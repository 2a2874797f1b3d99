/* Loads the `editable` setting: the paths that a person may edit, each with optional bounds. */
#include "config/loader.h"

#include "util/decimal.h"
#include "util/json_write.h"

static const char *const directions[] = {"lower", "higher", NULL};

/* Writes the list of allowed values. Returns whether any of them is a number. */
static bool put_values(GString *out, Setting list)
{
    Settings items = setting_items(list);
    bool has_number = false;
    bool has_string = false;
    if (!items.count)
        setting_error(list, "With no values, no edit would be allowed.");
    json_open_array(out, "values");
    FOR_EACH(item, items.items, items.count) {
        const Json *value = setting_value(*item);
        has_number |= json_is(value, JSON_NUMBER);
        has_string |= json_is(value, JSON_STRING);
        json_put(out, NULL, value);
    }
    json_close_array(out);
    if (has_number && has_string)
        setting_error(
            list, "This mixes numbers and strings. Write numbers without commas, such as 1000.");
    return has_number;
}

static void put_limits(GString *out, Setting map)
{
    setting_allow_keys(map, NAMES("min", "max", "values", "only"));
    const Json *min = setting_number(setting_get(map, "min"));
    const Json *max = setting_number(setting_get(map, "max"));
    int only = setting_keyword(setting_get(map, "only"), directions, -1);
    if (min && max && decimal_compare(min->text, max->text) > 0)
        setting_error(map, "min is above max, so no edit would be allowed.");
    json_put(out, "min", min);
    json_put(out, "max", max);
    json_put_text(out, "only", only < 0 ? NULL : directions[only]);
    Setting values = setting_get(map, "values");
    bool lists_numbers = setting_given(values) && put_values(out, values);
    /* Listed numbers, or a negative minimum, show that the operator allows a change of sign. */
    if (lists_numbers || (min && *min->text == '-'))
        json_put_bool(out, "sign", true);
}

static void put_bound(GString *out, const char *path, Setting setting)
{
    json_open_object(out, NULL);
    json_put_text(out, "path", path);
    if (setting_is_map(setting))
        put_limits(out, setting);
    else if (!setting_is_list(setting) && json_is(setting_value(setting), JSON_NUMBER))
        setting_error(setting, "Say which bound this is, such as {max: 5000} or {min: 1}.");
    else if (!setting_is_list(setting))
        json_put_text(out, "only",
                      directions[setting_keyword(setting, NAMES("only_lower", "only_higher"), 0)]);
    else if (put_values(out, setting))
        json_put_bool(out, "sign", true);
    json_close_object(out);
}

static const char *load_editable_path(Loader *loader, Setting setting, const char *written)
{
    if (written && keyword_find(NAMES("false", "no", "none", "off"), written) >= 0)
        setting_error(setting, "To allow no edits, write [].");
    const char *path = load_path(loader, setting, written);
    if (path && !g_str_has_prefix(path, "action."))
        setting_error(setting, "Only a member of the action can be edited, such as action.amount.");
    return path ? path : "";
}

void load_editable(Loader *loader, Setting setting, ApprovalSettings *settings)
{
    if (!setting_given(setting))
        return;
    Names paths = ARENA_NEW(loader->arena, const char *, 1);
    g_autoptr(GString) bounds = g_string_new(NULL);
    json_open_array(bounds, NULL);
    Settings items = setting_items(setting);
    FOR_EACH(item, items.items, items.count) {
        if (!setting_is_map(*item)) {
            paths = names_with(loader->arena, paths,
                               load_editable_path(loader, *item, setting_text(*item)));
            continue;
        }
        Settings entries = setting_entries(*item);
        FOR_EACH(entry, entries.items, entries.count) {
            const char *path = load_editable_path(loader, *entry, entry->name);
            paths = names_with(loader->arena, paths, path);
            put_bound(bounds, path, *entry);
        }
    }
    json_close_array(bounds);
    const Json *list = json_reread(loader->arena, bounds);
    settings->editable = paths;
    settings->bounds = list && list->length ? list : NULL;
}
