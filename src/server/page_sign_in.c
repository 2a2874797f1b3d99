/* Signing in and out. No answer here depends on whether a person exists. */
#include "server/visit.h"

#include "cards/ticket.h"
#include "engine/dispatch.h"
#include "store/once.h"
#include "store/sign_ins.h"

#include <string.h>

#define SIGN_IN_LIFETIME (12 * HOUR)
#define ASKING_COOKIE \
    "okayd_asking" /* The ticket that this browser asked for, and where it was going. */
enum { MOST_LIVE_TICKETS = 4, TRIES_A_TICKET = 5, TRIES_AN_HOUR = 20, LONGEST_WHO = 254 };

typedef enum { SIGNED_IN, WRONG_CODE, USED, SENT } Verdict;

typedef struct {
    const char *who; /* As typed, folded. */
    const Person *person;
    const char *ticket;
    bool needs_code;
    guint8 resent; /* How often they have asked for another channel. */
    RequestId going_to;
    const char *cookie;
    Verdict verdict;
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
    const ChannelType order[] = {is_number ? CHANNEL_SMS : CHANNEL_EMAIL, CHANNEL_SLACK,
                                 is_number ? CHANNEL_EMAIL : CHANNEL_SMS};
    const Channel *usable[G_N_ELEMENTS(order)];
    int count = 0;
    FOR_EACH(type, order, G_N_ELEMENTS(order))
        if (config_channel_of_type(config, *type) && person_has_address(person, *type))
            usable[count++] = config_channel_of_type(config, *type);
    return count ? usable[sign_in->resent % count] : NULL;
}

/* Every attempt writes, or the time of a commit would show who exists. */
static void count_attempt(Transaction *transaction)
{
    once_is_within(transaction->db, NAMES("sign-in attempts"), G_MAXINT, HOUR,
                   transaction->batch->now);
}

static void send_ticket(Transaction *transaction, void *data, Result *result G_GNUC_UNUSED)
{
    const Visit *visit = data;
    SignIn *sign_in = visit->data;
    Instant now = transaction->batch->now;
    const Person *person = sign_in->person;
    const Channel *channel = person ? channel_to(visit->config, sign_in) : NULL;
    count_attempt(transaction);
    sign_in->verdict = SENT;
    /* While this limit holds, the last one sent still works, so a stranger locks nobody out. */
    if (!channel || !once_is_within(transaction->db, NAMES("tickets", person->id),
                                    MOST_LIVE_TICKETS, TICKET_LIFETIME, now))
        return;
    dispatch_queue(transaction, &(Message){.destination = destination_of_person(
                                               visit->arena, channel, person->id),
                                           .cause = record(transaction, person, "asked"),
                                           .purpose = PURPOSE_SIGN_IN,
                                           .created_at = now,
                                           .text = sign_in->ticket});
}

/* Anyone can get a form for any name, so those tries are also limited by person. Tries beside a
 * link are counted apart, where only its holder can use them up. */
static bool code_is_right(Transaction *transaction, const Visit *visit, const SignIn *sign_in)
{
    const Person *person = sign_in->person;
    Instant now = transaction->batch->now;
    count_attempt(transaction);
    if (!person ||
        (sign_in->who && !once_is_within(transaction->db, NAMES("tries at", person->id),
                                         TRIES_AN_HOUR, HOUR, now)) ||
        !once_is_within(transaction->db,
                        NAMES(sign_in->who ? "tries" : "tries by link", sign_in->ticket),
                        TRIES_A_TICKET, TICKET_LIFETIME, now))
        return false;
    g_autoptr(GString) typed = g_string_new(visit_field(visit, "code"));
    g_string_replace(typed, " ", "", 0);
    g_string_replace(typed, "-", "", 0);
    if (secrets_equal(typed->str, ticket_code(visit->arena, visit->config, visit->keyring,
                                              sign_in->ticket, person)))
        return true;
    record(transaction, person, "wrong_code");
    return false;
}

static void use_ticket(Transaction *transaction, void *data, Result *result)
{
    const Visit *visit = data;
    SignIn *sign_in = visit->data;
    Instant now = transaction->batch->now;
    Credential credential = credential_from_config(visit->config);
    if (!transaction_check_credential(transaction, visit_caller(visit), &credential,
                                      &result->error))
        return;
    if (sign_in->needs_code && !code_is_right(transaction, visit, sign_in))
        sign_in->verdict = WRONG_CODE;
    else
        sign_in->verdict =
            once_is_new(transaction->db, NAMES("ticket", sign_in->ticket), now) ? SIGNED_IN : USED;
    if (sign_in->verdict != SIGNED_IN)
        return;
    Digest digest = digest_of(sign_in->cookie, strlen(sign_in->cookie));
    sign_ins_add(transaction->db, &digest, sign_in->person->id,
                 transaction_steady_now(transaction) + SIGN_IN_LIFETIME);
    record(transaction, sign_in->person, "signed_in");
}

static void ask_for_code(Visit *visit, unsigned status, bool was_wrong)
{
    const SignIn *sign_in = visit->data;
    Arena *arena = visit->arena;
    const Json *words = words_with_flag(arena, NULL, "wrong_code", was_wrong);
    words = words_with_flag(arena, words, "needs_code", sign_in->needs_code || sign_in->who);
    words = words_with_text(arena, words, "id",
                            sign_in->going_to ? request_id_text(sign_in->going_to).text : NULL);
    if (sign_in->who) {
        words = words_with_text(arena, words, "who", sign_in->who);
        words =
            words_with_text(arena, words, "resent", arena_printf(arena, "%d", sign_in->resent + 1));
        words = words_with_text(
            arena, words, "ticket",
            ticket_seal(arena, visit->keyring, sign_in->ticket, TICKET_IN_FORM, sign_in->who));
    } else {
        words = words_with_text(arena, words, "actor", sign_in->person->name);
    }
    visit_page(
        visit, status, "code.html",
        words_with_text(arena, words, "here",
                        sign_in->who ? "sign-in" : arena_printf(arena, "s/%s", visit->call->part)),
        NULL);
}

static void on_done(const Outcome *outcome, void *data)
{
    Visit *visit = data;
    const SignIn *sign_in = visit->data;
    const char *going_to =
        sign_in->going_to ? arena_text(visit->arena, request_id_text(sign_in->going_to).text) : "";
    if (outcome->error) {
        visit_refuse(visit, outcome->error, NULL);
    } else if (sign_in->verdict == SIGNED_IN) {
        visit_set_cookie(visit, SIGN_IN_COOKIE, sign_in->cookie, SIGN_IN_LIFETIME);
        visit_redirect(visit, *going_to ? arena_printf(visit->arena, "requests/%s", going_to) : "");
    } else if (sign_in->verdict == SENT) {
        visit_set_cookie(visit, ASKING_COOKIE,
                         arena_printf(visit->arena, "%s.%s",
                                      ticket_seal(visit->arena, visit->keyring, sign_in->ticket,
                                                  TICKET_IN_FORM, ASKING_COOKIE),
                                      going_to),
                         TICKET_LIFETIME);
        ask_for_code(visit, 200, false);
    } else if (sign_in->verdict == WRONG_CODE) {
        ask_for_code(visit, 403, true);
    } else {
        visit_explain(visit, 410, "ticket_used", NULL);
    }
    visit_send(visit);
}

static void act(Visit *visit)
{
    SignIn *sign_in = visit->data;
    bool has_ticket = sign_in->ticket;
    if (has_ticket)
        sign_in->cookie = arena_take(visit->arena, random_text(""));
    else
        sign_in->ticket = ticket_new(visit->arena, visit->steady_now);
    engine_run_job(visit->call->server->engine, has_ticket ? use_ticket : send_ticket, on_done,
                   visit);
}

static void read_form(Visit *visit, Db *db G_GNUC_UNUSED)
{
    SignIn *sign_in = visit->data = ARENA_NEW(visit->arena, SignIn, 1);
    const char *typed = visit_field(visit, "who");
    const char *sealed = visit_field(visit, "ticket");
    sign_in->going_to =
        visit_field(visit, "request") ? request_id_parse(visit_field(visit, "request")) : 0;
    if (!visit->is_post || !typed || strlen(typed) > LONGEST_WHO) {
        visit_ask_sign_in(visit, sign_in->going_to);
        return;
    }
    sign_in->who = arena_take(visit->arena, text_fold(typed));
    sign_in->person = config_person_named(visit->config, sign_in->who);
    sign_in->needs_code = true;
    sign_in->resent = visit_field(visit, "resent")
                          ? (guint8)g_ascii_strtoull(visit_field(visit, "resent"), NULL, 10)
                          : 0;
    sign_in->ticket =
        ticket_unseal(visit->arena, visit->keyring, sealed, TICKET_IN_FORM, sign_in->who);
    if (sealed && (!sign_in->ticket || ticket_has_expired(sign_in->ticket, visit->steady_now)))
        visit_explain(visit, 410, "ticket_old", NULL);
}

void page_sign_in(Call *call)
{
    visit_start(call, read_form, act);
}

static void find_holder(const Visit *visit, SignIn *sign_in)
{
    FOR_EACH_NAME(id, names_of_table(visit->arena, visit->config->people)) {
        const Person *person = config_person(visit->config, id);
        const char *identity = config_person_identity(visit->arena, visit->config, person);
        for (TicketUse use = TICKET_PRINTED; use <= TICKET_SENT && !sign_in->ticket; use++) {
            sign_in->ticket =
                ticket_unseal(visit->arena, visit->keyring, visit->call->part, use, identity);
            sign_in->person = person;
            sign_in->needs_code = use == TICKET_SENT;
        }
    }
}

static void read_link(Visit *visit, Db *db)
{
    SignIn *sign_in = visit->data = ARENA_NEW(visit->arena, SignIn, 1);
    find_holder(visit, sign_in);
    if (!sign_in->ticket) {
        visit_explain(visit, 404, "link_wrong", NULL);
        return;
    }
    /* A mail scanner may press the button. So unless this is the browser that asked, the code is
     * typed. */
    const char *cookie = exchange_cookie(visit->call->exchange, ASKING_COOKIE);
    g_auto(GStrv) asked = g_strsplit(cookie ? cookie : "", ".", 2);
    if (g_strv_length(asked) == 2 && g_strcmp0(ticket_unseal(visit->arena, visit->keyring, asked[0],
                                                             TICKET_IN_FORM, ASKING_COOKIE),
                                               sign_in->ticket) == 0) {
        sign_in->needs_code = false;
        sign_in->going_to = request_id_parse(asked[1]);
    }
    if (once_was_seen(db, NAMES("ticket", sign_in->ticket)))
        visit_explain(visit, 410, "ticket_used", NULL);
    else if (ticket_has_expired(sign_in->ticket, visit->steady_now))
        visit_explain(visit, 410, "ticket_old", NULL);
    else if (!visit->is_post || (sign_in->needs_code && !visit_field(visit, "code")))
        ask_for_code(visit, 200, false);
}

void page_sign_in_link(Call *call)
{
    visit_start(call, read_link, act);
}

static void end_sign_in(Transaction *transaction, void *data, Result *result G_GNUC_UNUSED)
{
    const Visit *visit = data;
    sign_ins_remove(transaction->db, &visit->call->key);
    record(transaction, visit->person, "signed_out");
}

static void on_signed_out(const Outcome *outcome, void *data)
{
    Visit *visit = data;
    if (outcome->error) {
        visit_refuse(visit, outcome->error, NULL);
    } else {
        sockets_sign_out(visit->call->server, &visit->call->key);
        visit_set_cookie(visit, SIGN_IN_COOKIE, "", 0);
        visit_redirect(visit, "");
    }
    visit_send(visit);
}

static void read_sign_out(Visit *visit, Db *db G_GNUC_UNUSED)
{
    if (!visit->person || !visit->has_cookie)
        visit_redirect(visit, "");
}

static void sign_out(Visit *visit)
{
    engine_run_job(visit->call->server->engine, end_sign_in, on_signed_out, visit);
}

void page_sign_out(Call *call)
{
    visit_start(call, read_sign_out, sign_out);
}
