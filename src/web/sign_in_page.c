/* Signing in and out. No answer here depends on whether a person exists. */
#include "web/web_request.h"

#include "auth/login_token.h"
#include "engine/outbox/dispatch.h"
#include "store/once.h"
#include "store/sign_ins.h"

#include <string.h>

#define SIGN_IN_LIFETIME (12 * HOUR)
#define ASKING_COOKIE \
    "okayd_asking" /* The ticket that this browser asked for, and where it was going. */
enum { MAX_LIVE_LOGIN_TOKENS = 4, TRIES_A_TICKET = 5, TRIES_AN_HOUR = 20, MAX_WHO_LENGTH = 254 };

typedef enum { SIGNED_IN, WRONG_CODE, USED, SENT } SignInResult;

typedef struct {
    const char *who; /* As typed, folded. */
    const Person *person;
    const char *login_token;
    bool needs_code;
    guint8 resent; /* How often they have asked for another channel. */
    RequestId going_to;
    const char *cookie;
    SignInResult verdict;
} SignIn;

static int64_t record(Transaction *transaction, const Person *person, const char *outcome)
{
    return transaction_record_outcome(transaction, ENTRY_SIGN_IN,
                                      (Caller){CALLER_PERSON, person->id}, outcome);
}

/* The channel of the address that they typed, and then each other that can reach them. */
static const Channel *channel_to(const Config *config, const SignIn *sign_in)
{
    const Person *person = sign_in->person;
    bool is_number =
        !strchr(sign_in->who, '@') && g_ascii_strcasecmp(sign_in->who, person->id) != 0;
    const char *typed_kind = is_number ? ADDRESS_PHONE : ADDRESS_EMAIL;
    const Channel *usable[CHANNEL_TYPE_COUNT];
    int count = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (guint i = 0; i < config->person_channels->len; i++) {
            const Channel *channel = config->person_channels->pdata[i];
            bool is_preferred = g_str_equal(channel->type->person_address, typed_kind);
            if (is_preferred == (pass == 0) && channel_can_reach(channel, person))
                usable[count++] = channel;
        }
    }
    return count ? usable[sign_in->resent % count] : NULL;
}

/* Every attempt writes, or the time of a commit would show who exists. */
static void count_attempt(Transaction *transaction)
{
    rate_limit_allows(transaction->db, NAMES("sign-in attempts"), G_MAXINT, HOUR,
                      transaction->batch->now);
}

static void send_login_token(Transaction *transaction, void *data,
                             CommandResult *result G_GNUC_UNUSED)
{
    const WebRequest *web = data;
    SignIn *sign_in = web->data;
    Instant now = transaction->batch->now;
    const Person *person = sign_in->person;
    const Channel *channel = person ? channel_to(web->config, sign_in) : NULL;
    count_attempt(transaction);
    sign_in->verdict = SENT;
    /* While this limit holds, the last one sent still works, so a stranger locks nobody out. */
    if (!channel || !rate_limit_allows(transaction->db, NAMES("tickets", person->id),
                                       MAX_LIVE_LOGIN_TOKENS, LOGIN_TOKEN_LIFETIME, now))
        return;
    dispatch_queue(transaction,
                   &(Message){.destination = destination_of_person(web->arena, channel, person->id),
                              .cause = record(transaction, person, "asked"),
                              .purpose = PURPOSE_SIGN_IN,
                              .created_at = now,
                              .text = sign_in->login_token});
}

/* Anyone can get a form for any name, so those tries are also limited by person. Tries beside a
 * link are counted apart, where only its holder can use them up. */
static bool code_is_right(Transaction *transaction, const WebRequest *web, const SignIn *sign_in)
{
    const Person *person = sign_in->person;
    Instant now = transaction->batch->now;
    count_attempt(transaction);
    if (!person ||
        (sign_in->who && !rate_limit_allows(transaction->db, NAMES("tries at", person->id),
                                            TRIES_AN_HOUR, HOUR, now)) ||
        !rate_limit_allows(transaction->db,
                           NAMES(sign_in->who ? "tries" : "tries by link", sign_in->login_token),
                           TRIES_A_TICKET, LOGIN_TOKEN_LIFETIME, now))
        return false;
    g_autoptr(GString) typed = g_string_new(web_field(web, "code"));
    g_string_replace(typed, " ", "", 0);
    g_string_replace(typed, "-", "", 0);
    if (secrets_equal(typed->str, login_token_code(web->arena, web->config, web->keyring,
                                                   sign_in->login_token, person)))
        return true;
    record(transaction, person, "wrong_code");
    return false;
}

static void use_login_token(Transaction *transaction, void *data, CommandResult *result)
{
    const WebRequest *web = data;
    SignIn *sign_in = web->data;
    Instant now = transaction->batch->now;
    Credential credential = credential_from_config(web->config);
    if (!transaction_check_credential(transaction, web_caller(web), &credential, &result->error))
        return;
    if (sign_in->needs_code && !code_is_right(transaction, web, sign_in))
        sign_in->verdict = WRONG_CODE;
    else
        sign_in->verdict = dedup_is_new(transaction->db, NAMES("ticket", sign_in->login_token), now)
                               ? SIGNED_IN
                               : USED;
    if (sign_in->verdict != SIGNED_IN)
        return;
    Digest digest = digest_of(sign_in->cookie, strlen(sign_in->cookie));
    sign_ins_add(transaction->db, &digest, sign_in->person->id,
                 transaction_steady_now(transaction) + SIGN_IN_LIFETIME);
    record(transaction, sign_in->person, "signed_in");
}

static void ask_for_code(WebRequest *web, unsigned status, bool was_wrong)
{
    const SignIn *sign_in = web->data;
    Arena *arena = web->arena;
    const Json *words = vars_with_flag(arena, NULL, "wrong_code", was_wrong);
    words = vars_with_flag(arena, words, "needs_code", sign_in->needs_code || sign_in->who);
    words = vars_with_text(arena, words, "id",
                           sign_in->going_to ? request_id_text(sign_in->going_to).text : NULL);
    if (sign_in->who) {
        words = vars_with_text(arena, words, "who", sign_in->who);
        words =
            vars_with_text(arena, words, "resent", arena_printf(arena, "%d", sign_in->resent + 1));
        words = vars_with_text(arena, words, "ticket",
                               login_token_seal(arena, web->keyring, sign_in->login_token,
                                                LOGIN_TOKEN_IN_FORM, sign_in->who));
    } else {
        words = vars_with_text(arena, words, "actor", sign_in->person->name);
    }
    web_page(
        web, status, "code.html",
        vars_with_text(arena, words, "here",
                       sign_in->who ? "sign-in" : arena_printf(arena, "s/%s", web->call->part)),
        NULL);
}

static void on_done(const CommandOutcome *outcome, void *data)
{
    WebRequest *web = data;
    const SignIn *sign_in = web->data;
    const char *going_to =
        sign_in->going_to ? arena_text(web->arena, request_id_text(sign_in->going_to).text) : "";
    if (outcome->error) {
        web_show_error(web, outcome->error, NULL);
    } else if (sign_in->verdict == SIGNED_IN) {
        web_set_cookie(web, SIGN_IN_COOKIE, sign_in->cookie, SIGN_IN_LIFETIME);
        web_redirect(web, *going_to ? arena_printf(web->arena, "requests/%s", going_to) : "");
    } else if (sign_in->verdict == SENT) {
        web_set_cookie(web, ASKING_COOKIE,
                       arena_printf(web->arena, "%s.%s",
                                    login_token_seal(web->arena, web->keyring, sign_in->login_token,
                                                     LOGIN_TOKEN_IN_FORM, ASKING_COOKIE),
                                    going_to),
                       LOGIN_TOKEN_LIFETIME);
        ask_for_code(web, 200, false);
    } else if (sign_in->verdict == WRONG_CODE) {
        ask_for_code(web, 403, true);
    } else {
        web_show_message(web, 410, "ticket_used", NULL);
    }
    web_send(web);
}

static void act(WebRequest *web)
{
    SignIn *sign_in = web->data;
    bool has_login_token = sign_in->login_token;
    if (has_login_token)
        sign_in->cookie = arena_take(web->arena, random_text(""));
    else
        sign_in->login_token = login_token_new(web->arena, web->steady_now);
    engine_run_job(web->call->server->engine, has_login_token ? use_login_token : send_login_token,
                   on_done, web);
}

static void read_form(WebRequest *web, Db *db G_GNUC_UNUSED)
{
    SignIn *sign_in = web->data = ARENA_NEW(web->arena, SignIn, 1);
    const char *typed = web_field(web, "who");
    const char *sealed = web_field(web, "ticket");
    sign_in->going_to = web_field(web, "request") ? request_id_parse(web_field(web, "request")) : 0;
    if (!web->is_post || !typed || strlen(typed) > MAX_WHO_LENGTH) {
        web_ask_sign_in(web, sign_in->going_to);
        return;
    }
    sign_in->who = arena_take(web->arena, text_fold(typed));
    sign_in->person = directory_find(web->config->directory, sign_in->who);
    sign_in->needs_code = true;
    sign_in->resent =
        web_field(web, "resent") ? (guint8)g_ascii_strtoull(web_field(web, "resent"), NULL, 10) : 0;
    sign_in->login_token =
        login_token_unseal(web->arena, web->keyring, sealed, LOGIN_TOKEN_IN_FORM, sign_in->who);
    if (sealed &&
        (!sign_in->login_token || login_token_has_expired(sign_in->login_token, web->steady_now)))
        web_show_message(web, 410, "ticket_old", NULL);
}

void page_sign_in(RouteCall *call)
{
    web_request_start(call, read_form, act);
}

static void find_holder(const WebRequest *web, SignIn *sign_in)
{
    FOR_EACH_NAME(id, directory_person_ids(web->arena, web->config->directory)) {
        const Person *person = directory_person(web->config->directory, id);
        const char *identity = directory_identity(web->arena, web->config->directory, person->id);
        for (LoginTokenUse use = LOGIN_TOKEN_PRINTED;
             use <= LOGIN_TOKEN_SENT && !sign_in->login_token; use++) {
            sign_in->login_token =
                login_token_unseal(web->arena, web->keyring, web->call->part, use, identity);
            sign_in->person = person;
            sign_in->needs_code = use == LOGIN_TOKEN_SENT;
        }
    }
}

static void read_link(WebRequest *web, Db *db)
{
    SignIn *sign_in = web->data = ARENA_NEW(web->arena, SignIn, 1);
    find_holder(web, sign_in);
    if (!sign_in->login_token) {
        web_show_message(web, 404, "link_wrong", NULL);
        return;
    }
    /* A mail scanner may press the button. So unless this is the browser that asked, the code is
     * typed. */
    const char *cookie = http_request_cookie(web->call->http_request, ASKING_COOKIE);
    g_auto(GStrv) asked = g_strsplit(cookie ? cookie : "", ".", 2);
    if (g_strv_length(asked) == 2 &&
        g_strcmp0(login_token_unseal(web->arena, web->keyring, asked[0], LOGIN_TOKEN_IN_FORM,
                                     ASKING_COOKIE),
                  sign_in->login_token) == 0) {
        sign_in->needs_code = false;
        sign_in->going_to = request_id_parse(asked[1]);
    }
    if (dedup_was_seen(db, NAMES("ticket", sign_in->login_token)))
        web_show_message(web, 410, "ticket_used", NULL);
    else if (login_token_has_expired(sign_in->login_token, web->steady_now))
        web_show_message(web, 410, "ticket_old", NULL);
    else if (!web->is_post || (sign_in->needs_code && !web_field(web, "code")))
        ask_for_code(web, 200, false);
}

void page_sign_in_link(RouteCall *call)
{
    web_request_start(call, read_link, act);
}

static void end_sign_in(Transaction *transaction, void *data, CommandResult *result G_GNUC_UNUSED)
{
    const WebRequest *web = data;
    sign_ins_remove(transaction->db, &web->call->key);
    record(transaction, web->person, "signed_out");
}

static void on_signed_out(const CommandOutcome *outcome, void *data)
{
    WebRequest *web = data;
    if (outcome->error) {
        web_show_error(web, outcome->error, NULL);
    } else {
        sockets_sign_out(web->call->server, &web->call->key);
        web_set_cookie(web, SIGN_IN_COOKIE, "", 0);
        web_redirect(web, "");
    }
    web_send(web);
}

static void read_sign_out(WebRequest *web, Db *db G_GNUC_UNUSED)
{
    if (!web->person || !web->has_cookie)
        web_redirect(web, "");
}

static void sign_out(WebRequest *web)
{
    engine_run_job(web->call->server->engine, end_sign_in, on_signed_out, web);
}

void page_sign_out(RouteCall *call)
{
    web_request_start(call, read_sign_out, sign_out);
}
