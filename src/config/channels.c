#include "config/loader.h"

#include "util/url.h"

#include <sodium.h>
#include <string.h>

#define SECRET_PREFIX "whsec_"
enum { MIN_SECRET = 24, MAX_SECRET_LENGTH = 64 };

static Span load_signing_secret(Loader *loader, Setting setting)
{
    const char *text = setting_secret(setting);
    if (!text)
        return (Span){0};
    if (g_str_has_prefix(text, SECRET_PREFIX))
        text += strlen(SECRET_PREFIX);
    uint8_t *bytes = arena_alloc(loader->arena, MAX_SECRET_LENGTH);
    size_t length = 0;
    if (sodium_base642bin(bytes, MAX_SECRET_LENGTH, text, strlen(text), "=", &length, NULL,
                          sodium_base64_VARIANT_ORIGINAL_NO_PADDING) != 0 ||
        length < MIN_SECRET)
        setting_refuse(setting,
                       "A webhook's secret is " SECRET_PREFIX " and the base64 of %d to %d "
                       "bytes. `okayd key --webhook` makes one.",
                       MIN_SECRET, MAX_SECRET_LENGTH);
    return (Span){(const char *)bytes, length};
}

static void load_signed(Loader *loader, Setting entry, Channel *channel)
{
    /* A URL may itself be the credential. */
    Setting url = setting_need(entry, "url");
    channel->url = load_url(url, setting_secret(url));
    channel->secret = load_signing_secret(loader, setting_need(entry, "secret"));
}

/* It goes into a header. */
static const char *load_token(Setting setting, const char *prefix)
{
    const char *token = setting_secret(setting);
    if (token && !g_regex_match_simple("^[!-~]+$", token, G_REGEX_DOLLAR_ENDONLY, 0))
        setting_refuse(setting, "A token is ASCII, without spaces.");
    if (token && !g_str_has_prefix(token, prefix))
        setting_refuse(setting, "This kind of token starts with %s.", prefix);
    return token;
}

/* Credentials are sent to it. */
static const char *load_service_url(Loader *loader, Setting setting, const char *url,
                                    const char *absent)
{
    if (!load_url(setting, url))
        return absent;
    if (!url_is_protected(url))
        setting_refuse(setting, "This must be https, unless it is a loopback address.");
    return url_without_end_slash(loader->arena, url);
}

/* ntfy takes JSON at the server's root, but people know the topic's URL. */
static void load_ntfy(Loader *loader, Setting entry, Channel *channel)
{
    channel->token = load_token(setting_get(entry, "token"), "");
    if (!channel->url)
        return;
    char *root = url_without_end_slash(loader->arena, channel->url);
    char *slash = strrchr(strstr(root, "://") + 3, '/');
    if (!slash || !g_regex_match_simple("^/[-\\w]{1,64}$", slash, 0, 0)) {
        setting_refuse(setting_get(entry, "url"),
                       "Give the topic's URL, such as https://ntfy.sh/my-topic.");
        return;
    }
    *slash = '\0';
    channel->url = root;
    channel->topic = slash + 1;
}

static void load_webhook(Loader *loader, Setting entry, Channel *channel)
{
    static const char *const own_keys[] = {
        [FORMAT_NTFY] = "token", [FORMAT_PAGERDUTY] = "routing_key", [FORMAT_SIGNED] = "secret"};
    Format format = setting_keyword(setting_get(entry, "format"),
                                    NAMES("slack", "teams", "ntfy", "pagerduty"), FORMAT_SIGNED);
    setting_allow_keys(entry, NAMES("type", "url", "events", "format", own_keys[format]));
    channel->format = format;
    channel->events = load_set(setting_get(entry, "events"), status_events, EVERYTHING,
                               "With no events, nothing would ever be sent.");
    if (format == FORMAT_SIGNED) {
        load_signed(loader, entry, channel);
    } else if (format == FORMAT_PAGERDUTY) {
        Setting url = setting_get(entry, "url");
        channel->url = load_service_url(loader, url, setting_secret(url),
                                        "https://events.pagerduty.com/v2/enqueue");
        channel->token = load_token(setting_need(entry, "routing_key"), "");
    } else {
        Setting url = setting_need(entry, "url");
        channel->url = load_url(url, setting_secret(url));
    }
    if (format == FORMAT_NTFY)
        load_ntfy(loader, entry, channel);
}

static const char *load_api_url(Loader *loader, Setting entry, const char *absent)
{
    Setting url = setting_get(entry, "api_url");
    return load_service_url(loader, url, setting_detail(url), absent);
}

static void load_slack(Loader *loader, Setting entry, Channel *channel)
{
    setting_allow_keys(entry, NAMES("type", "bot_token", "app_token", "signing_secret", "api_url"));
    Setting socket = setting_get(entry, "app_token");
    Setting signing = setting_get(entry, "signing_secret");
    if (setting_given(socket) == setting_given(signing))
        setting_refuse(entry,
                       "Give app_token for Socket Mode, or signing_secret for HTTP, but not both.");
    channel->token = load_token(setting_need(entry, "bot_token"), "xoxb-");
    channel->app_token = load_token(socket, "xapp-");
    channel->signing_secret = load_token(signing, "");
    channel->url = load_api_url(loader, entry, "https://slack.com/api");
}

static void load_sender(Loader *loader, Setting setting, Channel *channel)
{
    const char *text = setting_detail(setting);
    g_autoptr(GRegex) form = g_regex_new(
        "^(?|\"?([^\"<\\p{C}]*?)\"? *<(" EMAIL_PATTERN ")>|()(" EMAIL_PATTERN "))$", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!text)
        return;
    if (!g_regex_match(form, text, 0, &match)) {
        setting_refuse(setting,
                       "\"%s\" is not a sender, such as Approvals <approvals@example.com>.", text);
        return;
    }
    channel->from_name = arena_take(loader->arena, g_match_info_fetch(match, 1));
    channel->from = arena_take(loader->arena, g_match_info_fetch(match, 2));
}

static void load_email(Loader *loader, Setting entry, Channel *channel)
{
    setting_allow_keys(entry, NAMES("type", "url", "from", "username", "password", "ca_file"));
    Setting url = setting_need(entry, "url");
    Setting password = setting_get(entry, "password");
    Setting ca_file = setting_get(entry, "ca_file");
    channel->url = setting_secret(url);
    if (channel->url &&
        !g_regex_match_simple("^smtps?://[^/@\\s]+/?[^@\\s]*$", channel->url, G_REGEX_CASELESS, 0))
        setting_refuse(url,
                       "This must be like smtps://HOST or smtp://HOST:587, with no user in it.");
    load_sender(loader, setting_need(entry, "from"), channel);
    channel->username = setting_detail(setting_given(password) ? setting_need(entry, "username")
                                                               : setting_get(entry, "username"));
    channel->password =
        setting_secret(channel->username ? setting_need(entry, "password") : password);
    channel->ca_file = setting_given(ca_file) ? setting_path(ca_file, "") : NULL;
}

static void load_sms(Loader *loader, Setting entry, Channel *channel)
{
    setting_allow_keys(entry, NAMES("type", "account_sid", "auth_token", "signing_secret", "from",
                                    "replies", "api_url"));
    Setting account = setting_need(entry, "account_sid");
    channel->username = setting_detail(account);
    if (channel->username && !g_regex_match_simple("^AC[0-9A-Za-z]+$", channel->username, 0, 0))
        setting_refuse(account, "An account's SID is AC and 32 hexadecimal digits.");
    channel->password = load_token(setting_need(entry, "auth_token"), "");
    const char *shared_key = load_token(setting_get(entry, "signing_secret"), "");
    channel->signing_secret = shared_key ? shared_key : channel->password;
    channel->from = load_phone(loader, setting_need(entry, "from"));
    channel->polls = setting_keyword(setting_get(entry, "replies"), NAMES("webhook", "poll"),
                                     url_is_loopback(loader->config->public_url));
    channel->url = load_api_url(loader, entry, "https://api.twilio.com");
}

static Channel *add_channel(Loader *loader, const char *name, ChannelType type)
{
    Channel *channel = ARENA_NEW(loader->arena, Channel, 1);
    *channel = (Channel){.name = name, .type = type, .events = EVERYTHING, .format = FORMAT_SIGNED};
    g_hash_table_insert(loader->config->channels, (void *)name, channel);
    return channel;
}

static ChannelType load_type(Setting entry)
{
    int named = keyword_find(channel_type_names, entry.name);
    Setting setting = named < 0 ? setting_need(entry, "type") : setting_get(entry, "type");
    int type = setting_keyword(setting, channel_type_names, named < 0 ? CHANNEL_WEBHOOK : named);
    if (type != CHANNEL_WEBHOOK && type != named)
        setting_refuse(setting, "There is one channel of this type, and its name is %s.",
                       channel_type_names[type]);
    return type;
}

void load_channels(Loader *loader, Setting section)
{
    static void (*const loaders[])(Loader *, Setting, Channel *) = {load_slack, load_email,
                                                                    load_sms, load_webhook};
    Settings entries = load_named(section);
    FOR_EACH(entry, entries.items, entries.count) {
        ChannelType type = load_type(*entry);
        Channel *channel = add_channel(
            loader, type == CHANNEL_WEBHOOK ? entry->name : channel_type_names[type], type);
        loaders[type](loader, *entry, channel);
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
    load_signed(loader, setting, channel);
    return channel;
}

static void load_redis_url(Loader *loader, Setting setting, Channel *channel)
{
    enum { REDIS_PORT = 6379 };
    channel->url = setting_secret(setting);
    if (!channel->url)
        return;
    g_autoptr(GUri) url = g_uri_parse(channel->url, G_URI_FLAGS_HAS_PASSWORD, NULL);
    if (url && g_str_equal(g_uri_get_scheme(url), "rediss")) {
        setting_refuse(setting, "TLS to Redis is not supported. Run a TLS tunnel on this machine, "
                                "and give its redis:// address.");
        return;
    }
    if (!url || !g_str_equal(g_uri_get_scheme(url), "redis") || !g_uri_get_host(url) ||
        !*g_uri_get_host(url) || g_uri_get_query(url) ||
        !g_regex_match_simple("^(/[0-9]*)?$", g_uri_get_path(url), 0, 0) ||
        (g_uri_get_user(url) && !g_uri_get_password(url))) {
        setting_refuse(
            setting,
            "Write it as redis://[USER:PASSWORD@]HOST[:PORT][/NUMBER]. USER may be empty.");
        return;
    }
    const char *user = g_uri_get_user(url);
    const char *path = g_uri_get_path(url);
    channel->host = arena_text(loader->arena, g_uri_get_host(url));
    channel->port = g_uri_get_port(url) > 0 ? g_uri_get_port(url) : REDIS_PORT;
    channel->username = user && *user ? arena_text(loader->arena, user) : NULL;
    channel->password = arena_text(loader->arena, g_uri_get_password(url));
    channel->database =
        *path && path[1] && !g_str_equal(path, "/0") ? arena_text(loader->arena, path + 1) : NULL;
    if (!url_is_loopback(channel->url))
        load_warning(loader, setting,
                     "Requests, tokens and the password cross the network in the clear.");
}

/* A stream with two uses would feed results back in, or hand one agent's tokens to another. */
static const char *load_stream(Loader *loader, Setting setting, const Channel *channel)
{
    const char *name = setting_text(setting);
    const Channel *other;
    GHashTableIter each;
    g_hash_table_iter_init(&each, loader->config->channels);
    while (name && g_hash_table_iter_next(&each, NULL, (void **)&other)) {
        bool is_same_server =
            other == channel ||
            (channel->host && g_strcmp0(other->host, channel->host) == 0 &&
             other->port == channel->port && g_strcmp0(other->database, channel->database) == 0);
        if (is_same_server &&
            (g_strcmp0(other->requests, name) == 0 || g_strcmp0(other->results, name) == 0))
            setting_refuse(setting, "The queue of %s already uses this stream.", other->agent);
    }
    return name;
}

const Channel *load_queue(Loader *loader, Setting setting, const char *agent)
{
    if (!setting_given(setting))
        return NULL;
    setting_allow_keys(setting, NAMES("url", "requests", "results"));
    Channel *channel =
        add_channel(loader, arena_printf(loader->arena, "queue:%s", agent), CHANNEL_WEBHOOK);
    channel->agent = agent;
    channel->format = FORMAT_STREAM;
    load_redis_url(loader, setting_need(setting, "url"), channel);
    channel->requests = load_stream(loader, setting_need(setting, "requests"), channel);
    channel->results = load_stream(loader, setting_need(setting, "results"), channel);
    return channel;
}
