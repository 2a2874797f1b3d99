/* Fuzzes the configuration loader. No configuration that loads may approve a high-risk action
 * without a person, and no secret may leak into an error or the stored configuration. */
#include "harness.h"

#include "config/load.h"

#include <string.h>

#define SECRET "what-is-in-every-secret-file"

static void check_approval_settings(const ApprovalSettings *settings)
{
    g_assert(settings->approvals >= 1);
    g_assert(settings->ladder.count >= 1);
    g_assert(settings->on_expiry != EXPIRY_APPROVE || settings->risk == RISK_LOW);
}

static void check_policy(const ActionPolicy *policy)
{
    check_approval_settings(&policy->settings);
    FOR_EACH(rule, policy->rules.rules, policy->rules.count) {
        check_approval_settings(&rule->settings);
        g_assert(rule->then >= ROUTE_ASK || rule->settings.risk != RISK_HIGH);
    }
}

void fuzz(Arena *arena, const char *text, size_t length)
{
    contents_of_every_file = SECRET;
    g_autoptr(GError) error = NULL;
    g_autoptr(ConfigRef) config = config_parse("okayd.yaml", text, length, WITHOUT_SECRETS, &error);
    if (!config) {
        g_assert(g_str_has_prefix(error->message, "okayd.yaml:"));
        g_assert(!strstr(error->message, SECRET) || strstr(text, SECRET));
        return;
    }
    g_assert(json_read_own(arena, config->record));
    g_assert(!strstr(config->record, SECRET) || strstr(text, SECRET));

    g_assert(config->unlisted.settings.risk == RISK_HIGH);
    check_policy(&config->unlisted);
    FOR_EACH_NAME(type, names_of_table(arena, config->exact_actions))
        check_policy(g_hash_table_lookup(config->exact_actions, type));
    for (guint i = 0; i < config->glob_actions->len; i++)
        check_policy(config->glob_actions->pdata[i]);
}
