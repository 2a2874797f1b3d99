/* The SMS provider: its settings and rate limits. */
#include "channels/sms/sms.h"

#include "channels/providers.h"
#include "util/url.h"

static void configure(Channel *channel, Setting entry, const Config *config)
{
    TwilioSettings *twilio = ARENA_NEW(setting_arena(entry), TwilioSettings, 1);
    channel->settings = twilio;
    setting_allow_keys(entry, NAMES("type", "account_sid", "auth_token", "signing_secret", "from",
                                    "replies", "api_url"));
    Setting account = setting_require(entry, "account_sid");
    twilio->account_sid = setting_runtime_text(account);
    if (twilio->account_sid && !g_regex_match_simple("^AC[0-9A-Za-z]+$", twilio->account_sid, 0, 0))
        setting_error(account, "An account's SID is AC and 32 hexadecimal digits.");
    twilio->auth_token = load_token(setting_require(entry, "auth_token"), "");
    const char *shared_key = load_token(setting_get(entry, "signing_secret"), "");
    twilio->signing_secret = shared_key ? shared_key : twilio->auth_token;
    twilio->from = load_phone(setting_require(entry, "from"));
    twilio->polls = setting_keyword(setting_get(entry, "replies"), NAMES("webhook", "poll"),
                                    url_is_loopback(config->public_url));
    twilio->url = load_api_url(entry, "https://api.twilio.com");
}

const ChannelProvider sms_provider = {
    .type =
        {
            .name = "sms",
            .person_address = ADDRESS_PHONE,
            .updates = UPDATE_NEVER,
            .uses_reply_codes = true,
            /* A number can send one message a second. */
            .person_limits =
                {.max_in_flight = 1, .interval = 1050, .burst = 2, .has_digests = true},
        },
    .configure = configure,
    .compose = sms_compose,
    .send = sms_send,
    .paths = NAMES(TWILIO_REPLY_PATH, TWILIO_STATUS_PATH),
    .receive = twilio_receive,
    .listen = sms_poller_listen,
    .receive_error = sms_poller_error,
    .diagnose = sms_diagnose,
    .remedies = sms_remedies,
    .open = sms_poller_open,
    .close = sms_poller_close,
};
