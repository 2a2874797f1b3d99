/* The command that a reply by SMS becomes. */
#include "channels/twilio.h"

#include "base/log.h"
#include "cards/link.h"
#include "engine/dispatch.h"
#include "store/once.h"
#include "store/replies.h"

/* Limited, so that two machines cannot keep answering each other. */
enum { EXPLANATIONS_AN_HOUR = 10 };

typedef struct {
    Arena *arena;
    const Templates *templates;
    SmsNews news;
    SmsReply reply;
    EngineDone *done;
    void *data;
} Taking;

/* From here to take(), on the writer's thread. */
typedef struct {
    Transaction *transaction;
    const Taking *taking;
    const Person *person;
    const char *destination;
} Exchange;

/* The text itself is not recorded: it may hold a code. */
static int64_t record(const Exchange *exchange, const char *outcome)
{
    return transaction_record_outcome(exchange->transaction, ENTRY_REPLY,
                                      (Caller){CALLER_PERSON, exchange->person->id}, outcome);
}

static void answer(const Exchange *exchange, const char *outcome, const Json *words)
{
    Transaction *transaction = exchange->transaction;
    const Batch *batch = transaction->batch;
    Arena *arena = exchange->taking->arena;
    Message note = {.destination = exchange->destination,
                    .cause = record(exchange, outcome),
                    .purpose = PURPOSE_NOTE,
                    .created_at = batch->now};
    if (!g_str_equal(outcome, "decided") &&
        !once_is_within(transaction->db, NAMES("explained", exchange->person->id),
                        EXPLANATIONS_AN_HOUR, HOUR, batch->now))
        return;
    words = words_with_text(arena, words, "link", link_to_inbox(arena, batch->config));
    note.text = template_phrase(arena, exchange->taking->templates,
                                arena_printf(arena, "sms_%s", outcome), words);
    dispatch_queue(transaction, &note);
}

static void decide(const Exchange *exchange, CodeMatch match)
{
    Transaction *transaction = exchange->transaction;
    const Batch *batch = transaction->batch;
    const SmsReply *reply = &exchange->taking->reply;
    Arena *arena = exchange->taking->arena;
    Posting sent =
        postings_find(transaction->db, arena, match.request, exchange->destination, match.version);

    g_autoptr(Event) event =
        event_new(EVENT_DECIDE, (Caller){CALLER_PERSON, exchange->person->id}, match.request);
    event->way = WAY_SMS;
    event->credential = credential_from_config(batch->config);
    event->decision = reply->decision;
    event->version = match.version;
    event->saw_part = sent.version != match.version || sent.extent != EXTENT_WHOLE;
    *(reply->decision == DECISION_ANSWER ? &event->answer : &event->comment) =
        arena_text(event->arena, reply->remark);
    guint64 choice;
    if (event->answer && g_ascii_string_to_unsigned(event->answer, 10, 1, G_MAXINT, &choice, NULL))
        event->choice = (int)choice;

    g_auto(Result) result = {0};
    transaction_apply(transaction, event, &result);
    if (result.error) {
        answer(exchange, "refused", words_with_text(arena, NULL, "problem", result.error->message));
        return;
    }
    replies_forgive(transaction->db, exchange->person->id);
    Audience audience = {batch->config, exchange->taking->templates, .now = batch->now,
                         .zone = card_zone(batch->config, result.request, exchange->person)};
    answer(exchange, "decided", card_new(arena, result.request, &audience)->words);
}

static void take_reply(const Exchange *exchange)
{
    Transaction *transaction = exchange->transaction;
    const SmsReply *reply = &exchange->taking->reply;
    if (reply->kind == SMS_OPT_OUT || reply->kind == SMS_OPT_IN) {
        /* Twilio answers these itself, and refuses later sends, which then go by other channels. */
        record(exchange, reply->kind == SMS_OPT_OUT ? "opted_out" : "opted_in");
    } else if (reply->kind == SMS_OTHER || !reply->code) {
        answer(exchange, reply->kind == SMS_OTHER ? "help" : "test", NULL);
    } else {
        CodeMatch match = replies_try_code(transaction->db, transaction->batch->keyring,
                                           exchange->person->id, reply->code);
        if (match.request && !match.is_locked)
            decide(exchange, match);
        else
            answer(exchange, match.is_locked ? "locked" : "miss", NULL);
    }
}

static void take_failure(Transaction *transaction, const Taking *taking)
{
    g_autoptr(GArray) cards =
        postings_with_reference(transaction->db, taking->arena, taking->news.sid);
    if (!cards->len ||
        !once_is_new(transaction->db, NAMES("sms", taking->news.sid), transaction->batch->now))
        return;
    FOR_EACH(card, &g_array_index(cards, Message, 0), cards->len)
        dispatch_record(transaction, card,
                        &(Receipt){DELIVERY_FAILED, .detail = taking->news.failure});
    log_warning("A text to %s failed: %s.", g_array_index(cards, Message, 0).destination,
                taking->news.failure);
}

static void take(Transaction *transaction, void *data, Result *result G_GNUC_UNUSED)
{
    const Taking *taking = data;
    const SmsNews *news = &taking->news;
    const Batch *batch = transaction->batch;
    const Channel *twilio = config_channel_of_type(batch->config, CHANNEL_SMS);
    const Person *person = config_person_at(batch->config, CHANNEL_SMS, news->from);
    if (news->failure)
        take_failure(transaction, taking);
    if (!twilio || !person || !once_is_new(transaction->db, NAMES("sms", news->sid), batch->now))
        return;
    /* A first poll finds texts from before okayd asked them anything. */
    Instant asked_at = replies_first_asked_at(transaction->db, person->id);
    if (news->sent_at && news->sent_at + MINUTE < (asked_at ? asked_at : batch->now))
        return;
    take_reply(&(Exchange){transaction, taking, person,
                           destination_of_person(taking->arena, twilio, person->id)});
}

static void on_taken(const Outcome *outcome, void *data)
{
    const Taking *taking = data;
    taking->done(outcome, taking->data);
    arena_unref(taking->arena);
}

void sms_take(Channels *channels, const SmsNews *news, EngineDone *done, void *data)
{
    Arena *arena = arena_new();
    arena_keep(arena, channels->templates->arena);
    Taking taking = {arena,
                     channels->templates,
                     {arena_text(arena, news->sid), arena_text(arena, news->from), NULL,
                      arena_text(arena, news->failure), news->sent_at},
                     sms_read_reply(arena, news->body ? news->body : ""),
                     done,
                     data};
    engine_run_job(channels->engine, take, on_taken, arena_copy(arena, &taking, sizeof taking));
}
