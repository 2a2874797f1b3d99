/* The command that a reply by SMS becomes. */
#include "channels/sms/sms.h"

#include "auth/links.h"
#include "engine/outbox/dispatch.h"
#include "store/once.h"
#include "store/reply_codes.h"
#include "util/log.h"

/* Limited, so that two machines cannot keep answering each other. */
enum { EXPLANATIONS_AN_HOUR = 10 };

typedef struct {
    Arena *arena;
    const Templates *templates;
    SmsEvent news;
    SmsReply reply;
    EngineDone *done;
    void *data;
} ReplyJob;

/* From here to take(), on the writer's thread. */
typedef struct {
    Transaction *transaction;
    const ReplyJob *job;
    const Person *person;
    const char *destination;
} ReplyContext;

/* The text itself is not recorded: it may hold a code. */
static int64_t record(const ReplyContext *context, const char *outcome)
{
    return transaction_record_outcome(context->transaction, ENTRY_REPLY,
                                      (Caller){CALLER_PERSON, context->person->id}, outcome);
}

static void answer(const ReplyContext *context, const char *outcome, const Json *words)
{
    Transaction *transaction = context->transaction;
    const Batch *batch = transaction->batch;
    Arena *arena = context->job->arena;
    Message note = {.destination = context->destination,
                    .cause = record(context, outcome),
                    .purpose = PURPOSE_NOTE,
                    .created_at = batch->now};
    if (!g_str_equal(outcome, "decided") &&
        !rate_limit_allows(transaction->db, NAMES("explained", context->person->id),
                           EXPLANATIONS_AN_HOUR, HOUR, batch->now))
        return;
    words = vars_with_text(arena, words, "link", link_to_inbox(arena, batch->config));
    note.text = template_phrase(arena, context->job->templates,
                                arena_printf(arena, "sms_%s", outcome), words);
    dispatch_queue(transaction, &note);
}

static void decide(const ReplyContext *context, CodeMatch match)
{
    Transaction *transaction = context->transaction;
    const Batch *batch = transaction->batch;
    const SmsReply *reply = &context->job->reply;
    Arena *arena = context->job->arena;
    SentCard sent =
        sent_cards_find(transaction->db, arena, match.request, context->destination, match.version);

    g_autoptr(Event) event =
        event_new(EVENT_DECIDE, (Caller){CALLER_PERSON, context->person->id}, match.request);
    event->via = VIA_SMS;
    event->credential = credential_from_config(batch->config);
    event->decision = reply->decision;
    event->version = match.version;
    event->saw_part = sent.version != match.version || sent.extent != SHOWN_WHOLE;
    *(reply->decision == DECISION_ANSWER ? &event->answer : &event->comment) =
        arena_text(event->arena, reply->remark);
    guint64 choice;
    if (event->answer && g_ascii_string_to_unsigned(event->answer, 10, 1, G_MAXINT, &choice, NULL))
        event->choice = (int)choice;

    g_auto(CommandResult) result = {0};
    transaction_apply(transaction, event, &result);
    if (result.error) {
        answer(context, "refused", vars_with_text(arena, NULL, "problem", result.error->message));
        return;
    }
    reply_codes_reset_failures(transaction->db, context->person->id);
    CardContext audience = {batch->config, context->job->templates, .now = batch->now,
                            .zone = card_zone(batch->config, result.request, context->person)};
    answer(context, "decided", card_new(arena, result.request, &audience)->words);
}

static void take_reply(const ReplyContext *context)
{
    Transaction *transaction = context->transaction;
    const SmsReply *reply = &context->job->reply;
    if (reply->kind == SMS_OPT_OUT || reply->kind == SMS_OPT_IN) {
        /* Twilio answers these itself, and refuses later sends, which then go by other context. */
        record(context, reply->kind == SMS_OPT_OUT ? "opted_out" : "opted_in");
    } else if (reply->kind == SMS_OTHER || !reply->code) {
        answer(context, reply->kind == SMS_OTHER ? "help" : "test", NULL);
    } else {
        CodeMatch match = reply_codes_check(transaction->db, transaction->batch->keyring,
                                            context->person->id, reply->code);
        if (match.request && !match.is_locked)
            decide(context, match);
        else
            answer(context, match.is_locked ? "locked" : "miss", NULL);
    }
}

static void take_failure(Transaction *transaction, const ReplyJob *job)
{
    g_autoptr(GArray) cards = sent_cards_with_reference(transaction->db, job->arena, job->news.sid);
    if (!cards->len ||
        !dedup_is_new(transaction->db, NAMES("sms", job->news.sid), transaction->batch->now))
        return;
    FOR_EACH(card, &g_array_index(cards, Message, 0), cards->len)
        dispatch_record(transaction, card,
                        &(DeliveryResult){DELIVERY_FAILED, .detail = job->news.failure});
    log_warning("A text to %s failed: %s.", g_array_index(cards, Message, 0).destination,
                job->news.failure);
}

static void take(Transaction *transaction, void *data, CommandResult *result G_GNUC_UNUSED)
{
    const ReplyJob *job = data;
    const SmsEvent *news = &job->news;
    const Batch *batch = transaction->batch;
    const Channel *twilio = config_channel(batch->config, "sms");
    const Person *person = directory_person_at(batch->config->directory, ADDRESS_PHONE, news->from);
    if (news->failure)
        take_failure(transaction, job);
    if (!twilio || !channel_reaches_people(twilio) || !person ||
        !dedup_is_new(transaction->db, NAMES("sms", news->sid), batch->now))
        return;
    /* A first poll finds texts from before okayd asked them anything. */
    Instant asked_at = reply_codes_first_issued_at(transaction->db, person->id);
    if (news->sent_at && news->sent_at + MINUTE < (asked_at ? asked_at : batch->now))
        return;
    take_reply(&(ReplyContext){transaction, job, person,
                               destination_of_person(job->arena, twilio, person->id)});
}

static void on_taken(const CommandOutcome *outcome, void *data)
{
    const ReplyJob *job = data;
    job->done(outcome, job->data);
    arena_unref(job->arena);
}

void sms_handle_event(ChannelContext *context, const SmsEvent *news, EngineDone *done, void *data)
{
    Arena *arena = arena_new();
    arena_keep(arena, context->templates->arena);
    ReplyJob job = {arena,
                    context->templates,
                    {arena_text(arena, news->sid), arena_text(arena, news->from), NULL,
                     arena_text(arena, news->failure), news->sent_at},
                    sms_read_reply(arena, news->body ? news->body : ""),
                    done,
                    data};
    engine_run_job(context->engine, take, on_taken, arena_copy(arena, &job, sizeof job));
}
