#include "store_admin/config_history.h"

#include "auth/identities.h"
#include "store/audit_log.h"
#include "store/requests.h"
#include "util/json_write.h"

/* A mask that is new in a configuration applies to every existing request for its action. Its row
 * in `added_masks` is permanent, so that no later configuration can lift the mask. The row's `seq`
 * is the audit entry of the last activated configuration that had the mask. */
typedef struct {
    Db *db;
    const Config *config;
    int64_t seq;
    int64_t previous_seq;
    RequestId last_request;
} MaskRecorder;

static void record_mask(const MaskRecorder *recorder, const char *types, Names overridden,
                        const char *when, const Mask *mask)
{
    g_autoptr(GString) out = g_string_new(NULL);
    json_open_object(out, NULL);
    json_put_text(out, "types", types);
    json_put_strings(out, "except", overridden);
    json_put_text(out, "when", when);
    json_put_text(out, "path", mask->path);
    json_put_strings(out, "groups", mask->groups);
    json_close_object(out);
    Digest key = digest_of(out->str, out->len);
    if (!db_changes(recorder->db, "UPDATE added_masks SET seq = ?2 WHERE key = ?1 AND seq >= ?3",
                    db_bytes(&key, sizeof key), db_int(recorder->seq),
                    db_int(recorder->previous_seq)))
        db_run(recorder->db,
               "INSERT INTO added_masks (key, seq, mask, last_request, policy)"
               " VALUES (?1, ?2, ?3, ?4, ?5)"
               " ON CONFLICT (key) DO UPDATE SET seq = ?2, last_request = ?4, policy = ?5",
               db_bytes(&key, sizeof key), db_int(recorder->seq), db_text(out->str),
               db_int(recorder->last_request), db_text(recorder->config->digest));
}

static void describe_conditions(GString *out, const Rule *rule)
{
    FOR_EACH(condition, rule->conditions, rule->count) {
        g_string_append_printf(out, "%s %s %" G_GINT64_FORMAT " ", condition->path,
                               condition->recent_index ? condition->recent_index->name : "",
                               condition->within);
        test_describe(out, &condition->test);
    }
    g_string_append_c(out, ';');
}

/* `overridden` lists the actions that take precedence over this one. */
static void record_masks_of(const MaskRecorder *recorder, const ActionPolicy *action,
                            Names overridden)
{
    g_autofree char *types = text_fold(action->name);
    int inherited = action->settings.mask_count;
    FOR_EACH(mask, action->settings.masks, inherited)
        record_mask(recorder, types, overridden, NULL, mask);

    /* A rule's mask counts as new if the conditions of that rule, or of an earlier rule, change. */
    g_autoptr(GString) tests = g_string_new(NULL);
    FOR_EACH(rule, action->rules.rules, action->rules.count) {
        describe_conditions(tests, rule);
        FOR_EACH(mask, rule->settings.masks + inherited, rule->settings.mask_count - inherited) {
            Digest when = digest_of(tests->str, tests->len);
            record_mask(recorder, types, overridden, digest_text(&when).text, mask);
        }
    }
}

static void record_masks(Db *db, const Config *config, int64_t seq)
{
    g_autoptr(Arena) arena = arena_new();
    MaskRecorder recorder = {db, config, seq,
                             db_number_with(db, "SELECT max(seq) FROM active_config", NULL),
                             requests_last_id(db)};
    Names exact = names_of_table(arena, config->exact_actions);
    FOR_EACH_NAME(type, exact)
        record_masks_of(&recorder, config_action(config, type), NULL);

    Names earlier_globs = NULL;
    for (guint i = 0; i < config->glob_actions->len; i++) {
        const ActionPolicy *action = config->glob_actions->pdata[i];
        Names overridden = earlier_globs;
        FOR_EACH_NAME(type, exact)
            if (g_pattern_spec_match_string(action->pattern, type))
                overridden = names_with(arena, overridden, type);
        record_masks_of(&recorder, action, overridden);
        earlier_globs =
            names_with(arena, earlier_globs, arena_take(arena, text_fold(action->name)));
    }
}

/* Returns the group that is new in `groups` and lists the same people as `removed`, or NULL unless
 * there is exactly one. */
static const char *find_new_name(Arena *arena, const Json *earlier, const Json *groups,
                                 const Json *removed)
{
    const char *people = json_canonical(arena, json_get(removed, "people"));
    const char *found = NULL;
    int count = 0;
    FOR_EACH(group, groups ? groups->members : NULL, groups->length) {
        if (json_get(removed, "people") && !json_member(earlier, group->key) &&
            g_str_equal(json_canonical(arena, json_get(&group->value, "people")), people)) {
            found = group->key;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

/* Stored requests refer to groups by name in their ladders and masks, so a renamed group's old name
 * must keep its meaning. */
static void record_renamed_groups(Db *db, const Config *config, const Digest *previous)
{
    g_autoptr(Arena) arena = arena_new();
    const Json *earlier = json_get(audit_read_config(db, arena, previous), "groups");
    const Json *groups = json_get(json_read_own(arena, config->record), "groups");
    FOR_EACH(group, json_is(earlier, JSON_OBJECT) ? earlier->members : NULL, earlier->length) {
        if (json_member(groups, group->key))
            continue;
        const char *new_name = find_new_name(
            arena, earlier, json_is(groups, JSON_OBJECT) ? groups : NULL, &group->value);
        db_run(db, "DELETE FROM renamed_groups WHERE name = ?1", db_text(group->key));
        if (!new_name) {
            db_run(db, "DELETE FROM renamed_groups WHERE new_name = ?1", db_text(group->key));
            continue;
        }
        db_run(db, "UPDATE renamed_groups SET new_name = ?2 WHERE new_name = ?1",
               db_text(group->key), db_text(new_name));
        db_run(db, "INSERT INTO renamed_groups (name, new_name) VALUES (?1, ?2)",
               db_text(group->key), db_text(new_name));
    }
}

bool config_history_record(Db *db, const Keyring *keyring, const Config *config,
                           const Digest *previous, int64_t seq)
{
    identities_record(db, keyring, config, previous, seq);
    record_masks(db, config, seq);
    record_renamed_groups(db, config, previous);
    return identities_generation(db) == seq;
}

static Names read_names(Arena *arena, const Json *list)
{
    const char **names = ARENA_NEW(arena, const char *, list ? list->length + 1 : 1);
    for (uint32_t i = 0; list && i < list->length; i++)
        names[i] = list->items[i].text;
    return names;
}

static void load_masks(Db *db, Arena *arena, ConfigHistory *history)
{
    g_autoptr(GArray) masks = g_array_new(FALSE, FALSE, sizeof(AddedMask));
    g_autoptr(DbRows) rows = db_query_with(
        db, "SELECT mask, last_request, policy FROM added_masks WHERE last_request <> 0", NULL);
    while (rows_next(rows)) {
        const Json *mask = json_read_own(arena, rows_text(rows, 0));
        AddedMask added = {
            {json_get_text(mask, "path"), read_names(arena, json_get(mask, "groups"))},
            json_get_text(mask, "types"),
            read_names(arena, json_get(mask, "except")),
            rows_int(rows, 1),
            arena_text(arena, rows_text(rows, 2))};
        if (added.mask.path && added.types)
            g_array_append_val(masks, added);
        else
            db_note_failure(db, "a stored mask is damaged");
    }
    history->masks = arena_copy(arena, masks->data, masks->len * sizeof(AddedMask));
    history->mask_count = (int)masks->len;
}

static void load_renamed_groups(Db *db, Arena *arena, DirectoryHistory *history)
{
    history->renamed_groups = arena_new_table(arena);
    g_autoptr(DbRows) rows = db_query_with(db, "SELECT name, new_name FROM renamed_groups", NULL);
    while (rows_next(rows))
        g_hash_table_insert(history->renamed_groups, arena_text(arena, rows_text(rows, 0)),
                            arena_text(arena, rows_text(rows, 1)));
}

void config_history_load(Db *db, const Config *config)
{
    int64_t generation = identities_generation(db);
    if (generation == config_generation(config))
        return;
    ConfigHistory *history = ARENA_NEW(config->arena, ConfigHistory, 1);
    history->generation = generation;
    DirectoryHistory *people = ARENA_NEW(directory_arena(config->directory), DirectoryHistory, 1);
    identities_load(db, directory_arena(config->directory), people);
    load_masks(db, config->arena, history);
    load_renamed_groups(db, directory_arena(config->directory), people);
    if (db_has_failed(db))
        return;
    directory_set_history(config->directory, people);
    config_set_history(config, history);
}
