#include "config/loader.h"

#include <sodium.h>
#include <string.h>

#define SECRET_PREFIX "whsec_"
enum { SHORTEST_SECRET = 24, LONGEST_SECRET = 64 };

static const char *const type_names[] = {"slack", "email", "sms", "webhook", NULL};

static Span load_signing_secret(Loader *loader, Setting setting)
{
    const char *text = setting_secret(setting);
    if (!text)
        return (Span){0};
    if (g_str_has_prefix(text, SECRET_PREFIX))
        text += strlen(SECRET_PREFIX);
    uint8_t *bytes = arena_alloc(loader->arena, LONGEST_SECRET);
    size_t length = 0;
    if (sodium_base642bin(bytes, LONGEST_SECRET, text, strlen(text), "=", &length, NULL,
                          sodium_base64_VARIANT_ORIGINAL_NO_PADDING) != 0 ||
        length < SHORTEST_SECRET)
        setting_refuse(setting,
                       "A webhook's secret is " SECRET_PREFIX " and the base64 of %d to %d "
                       "bytes. `okayd key --webhook` makes one.",
                       SHORTEST_SECRET, LONGEST_SECRET);
    return (Span){(const char *)bytes, length};
}

static Set load_events(Setting list, Set absent)
{
    if (!setting_given(list))
        return absent;
    Set events = 0;
    Settings items = setting_items(list);
    FOR_EACH(item, items.items, items.count)
        events |= ONLY(setting_keyword(*item, status_events, STATUS_PENDING));
    if (!events)
        setting_refuse(list, "With no events, nothing would ever be sent.");
    return events;
}

static void load_endpoint(Loader *loader, Setting entry, Channel *channel)
{
    /* A URL may itself be the credential. */
    Setting url = setting_need(entry, "url");
    channel->url = load_url(url, setting_secret(url));
    bool is_signed = !setting_given(setting_get(entry, "format"));
    channel->secret = load_signing_secret(loader, is_signed ? setting_need(entry, "secret")
                                                            : setting_get(entry, "secret"));
}

static void load_webhook(Loader *loader, Setting entry, Channel *channel)
{
    setting_allow_keys(entry, NAMES("type", "url", "secret", "events", "format"));
    load_endpoint(loader, entry, channel);
    channel->events = load_events(setting_get(entry, "events"), EVERYTHING);
    Setting format = setting_get(entry, "format");
    setting_keyword(format, NAMES("slack", "teams", "ntfy", "pagerduty"), 0);
    load_unbuilt(loader, format);
}

static void check_api_url(Setting entry)
{
    Setting url = setting_get(entry, "api_url");
    load_url(url, setting_detail(url));
}

static void check_slack(Setting entry)
{
    setting_allow_keys(entry, NAMES("type", "bot_token", "app_token", "signing_secret", "api_url"));
    Setting socket = setting_get(entry, "app_token");
    Setting signing = setting_get(entry, "signing_secret");
    if (setting_given(socket) == setting_given(signing))
        setting_refuse(entry,
                       "Give app_token for Socket Mode, or signing_secret for HTTP, but not both.");
    setting_secret(setting_need(entry, "bot_token"));
    setting_secret(socket);
    setting_secret(signing);
    check_api_url(entry);
}

static void check_email(Setting entry)
{
    setting_allow_keys(entry, NAMES("type", "url", "from", "username", "password"));
    setting_secret(setting_need(entry, "url"));
    setting_detail(setting_need(entry, "from"));
    setting_detail(setting_get(entry, "username"));
    setting_secret(setting_get(entry, "password"));
}

static void check_sms(Loader *loader, Setting entry)
{
    setting_allow_keys(entry,
                       NAMES("type", "account_sid", "auth_token", "from", "replies", "api_url"));
    setting_detail(setting_need(entry, "account_sid"));
    setting_secret(setting_need(entry, "auth_token"));
    load_phone(loader, setting_need(entry, "from"));
    setting_keyword(setting_get(entry, "replies"), NAMES("webhook", "poll"), 0);
    check_api_url(entry);
}

static Channel *add_channel(Loader *loader, const char *name, ChannelType type)
{
    Channel *channel = ARENA_NEW(loader->arena, Channel, 1);
    *channel = (Channel){.name = name, .type = type, .events = EVERYTHING};
    g_hash_table_insert(loader->config->channels, (void *)name, channel);
    return channel;
}

static ChannelType load_type(Setting entry)
{
    int named = keyword_find(type_names, entry.name);
    Setting setting = named < 0 ? setting_need(entry, "type") : setting_get(entry, "type");
    int type = setting_keyword(setting, type_names, named < 0 ? CHANNEL_WEBHOOK : named);
    if (type != CHANNEL_WEBHOOK && type != named)
        setting_refuse(setting, "There is one channel of this type, and its name is %s.",
                       type_names[type]);
    return type;
}

void load_channels(Loader *loader, Setting section)
{
    Settings entries = load_named(section);
    FOR_EACH(entry, entries.items, entries.count) {
        ChannelType type = load_type(*entry);
        Channel *channel =
            add_channel(loader, type == CHANNEL_WEBHOOK ? entry->name : type_names[type], type);
        switch (type) {
        case CHANNEL_WEBHOOK:
            load_webhook(loader, *entry, channel);
            continue;
        case CHANNEL_SLACK:
            check_slack(*entry);
            break;
        case CHANNEL_EMAIL:
            check_email(*entry);
            break;
        case CHANNEL_SMS:
            check_sms(loader, *entry);
            break;
        }
        load_unbuilt(loader, *entry);
    }
}

const Channel *load_callback(Loader *loader, Setting setting, const char *agent)
{
    if (!setting_given(setting))
        return NULL;
    setting_allow_keys(setting, NAMES("url", "secret"));
    Channel *channel =
        add_channel(loader, arena_printf(loader->arena, "callback:%s", agent), CHANNEL_WEBHOOK);
    channel->agent = agent;
    load_endpoint(loader, setting, channel);
    return channel;
}
