#include "engine/transaction.h"

#include "core/approval.h"
#include "core/review.h"
#include "engine/dispatch.h"
#include "store/adoptions.h"
#include "store/agenda.h"
#include "store/config_history.h"
#include "store/history.h"
#include "store/listing.h"
#include "store/requests.h"

#include <string.h>

typedef struct {
    int64_t stored;
    int64_t count;
} Pending;

Transaction transaction_start(Db *db, Batch *batch, Lanes *lanes, AuditHead head, RequestId last_id)
{
    return (Transaction){db,
                         batch,
                         lanes,
                         head,
                         last_id,
                         NEVER,
                         .pending = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                         .expected = g_array_new(FALSE, FALSE, sizeof(RequestId))};
}

void transaction_finish(Transaction *transaction)
{
    GHashTableIter each;
    const char *agent;
    const Pending *pending;
    g_hash_table_iter_init(&each, transaction->pending);
    while (g_hash_table_iter_next(&each, (void **)&agent, (void **)&pending))
        if (pending->count != pending->stored)
            requests_set_pending_of(transaction->db, agent, pending->count);
    g_clear_pointer(&transaction->pending, g_hash_table_unref);
    g_clear_pointer(&transaction->expected, g_array_unref);
    g_clear_pointer(&transaction->loaded, g_ptr_array_unref);
}

static int64_t *pending_of(Transaction *transaction, const char *agent)
{
    Pending *pending = g_hash_table_lookup(transaction->pending, agent);
    if (!pending) {
        int64_t stored = requests_pending_of(transaction->db, agent);
        pending = g_memdup2(&(Pending){stored, stored}, sizeof *pending);
        g_hash_table_insert(transaction->pending, g_strdup(agent), pending);
    }
    return &pending->count;
}

static void save_state(Transaction *transaction, const Step *step)
{
    const Request *request = step->request;
    if (step->session)
        history_save_session(transaction->db, &request->session_key, step->session);
    if (request == step->before)
        return;
    requests_save(transaction->db, step->before, request);
    int change = (request->status == STATUS_PENDING) -
                 (step->before && step->before->status == STATUS_PENDING);
    if (change)
        *pending_of(transaction, request->agent) += change;
    transaction->has_edited |= request->version > 1;
    history_note_request(transaction->db, step->config, step->before, request);
    request_table_put(transaction->batch->changed, request);
    transaction->last_id = MAX(transaction->last_id, request->id);
    if (request->wake_at)
        transaction->first_timer = MIN(transaction->first_timer, request->wake_at);
}

static void save_effects(Transaction *transaction, const Step *step)
{
    int64_t first_seq = transaction->head.seq + 1;
    for (guint i = 0; i < step->entries->len; i++) {
        const Entry *entry = &g_array_index(step->entries, Entry, i);
        audit_append(transaction->db, &transaction->head, step->now, step->request->id, entry);
        if (entry->event) {
            Notice notice = {transaction->head.seq, entry->event, request_ref(step->request)};
            g_array_append_val(transaction->batch->notices, notice);
        }
    }
    for (guint i = 0; i < step->messages->len; i++) {
        Message message = g_array_index(step->messages, Message, i);
        message.cause += first_seq;
        (step->before || i ? dispatch_queue : dispatch_queue_first)(transaction, &message);
    }
}

static void count_review(ReviewCounts *counts, const Step *step)
{
    bool is_rejected = step->request->status == STATUS_REJECTED;
    counts->reviewed++;
    counts->rejected += is_rejected;
    counts->sent_again += !is_rejected && step->request->told != step->before->told &&
                          step->request->status == STATUS_PENDING;
    FOR_EACH(entry, &g_array_index(step->entries, Entry, 0), step->entries->len)
        counts->rerouted += !is_rejected && entry->type == ENTRY_REROUTED;
}

/* `result` is NULL for a follow-up, which needs only facts that were just written. */
static void take_step(Transaction *transaction, const Request *request, const Event *event,
                      Result *result)
{
    const Batch *batch = transaction->batch;
    g_autoptr(Facts) facts = approval_facts_wanted(batch->config, request, event, batch->now);
    facts->has_no_twins = event->is_fresh && !transaction->has_edited;
    facts->clock_set_back = batch->clock_set_back;
    facts->void_until = batch->keyring ? keyring_void_until(batch->keyring) : 0;
    if (facts->wants_pending_count)
        facts->pending_count = *pending_of(transaction, facts->subject->agent);
    if (!history_answer(transaction->db, facts, result ? &result->error : NULL))
        return;
    g_autoptr(Step) step = approval_step(batch->config, facts, request, event, batch->now);
    if (step->request) {
        save_state(transaction, step);
        save_effects(transaction, step);
    }
    if (step->request && event->kind == EVENT_REVIEW)
        count_review(&transaction->batch->reviews, step);
    if (step->follow_up)
        take_step(transaction, NULL, step->follow_up, NULL);
    if (!result)
        return;
    result->repeated = step->repeated;
    result->error = g_steal_pointer(&step->refusal);
    if (!result->error)
        result->request = request_ref(step->request);
}

/* A reload reviews pending requests a few at a time. One that is needed sooner is reviewed now. */
static const Request *load_reviewed(Transaction *transaction, RequestId id, GError **error)
{
    g_autoptr(RequestRef) request = transaction_load(transaction, id, error);
    if (!request || !review_is_due(transaction->batch->config, request))
        return g_steal_pointer(&request);
    g_autoptr(Event) review = event_new(EVENT_REVIEW, (Caller){CALLER_NOBODY, NULL}, id);
    Result result = {0};
    take_step(transaction, request, review, &result);
    if (result.error)
        g_propagate_error(error, result.error);
    return result.request;
}

/* Whether its request_id has been used before, and the command is answered. */
static bool answer_repeat(Transaction *transaction, const Submission *submission, Result *result)
{
    IndexKey first;
    RequestId id = submission->request_id ? requests_find_key(transaction->db, submission->agent,
                                                              submission->request_id, &first)
                                          : 0;
    if (!id)
        return false;
    result->repeated =
        memcmp(submission_fingerprint(submission).bytes, first.bytes, sizeof first) == 0;
    if (result->repeated)
        result->request = load_reviewed(transaction, id, &result->error);
    else
        fail_at(&result->error, PROBLEM_REQUEST_ID_REUSED, "request_id",
                "request_id was already used, for %s, with another body.",
                request_id_text(id).text);
    return true;
}

/* A repeat that came another way than the first must hear how it ends too. */
static void follow(Transaction *transaction, const char *reply_to, Result *result)
{
    g_autoptr(RequestRef) request = g_steal_pointer(&result->request);
    g_autoptr(Event) tick = event_new(EVENT_TICK, (Caller){CALLER_NOBODY, NULL}, request->id);
    tick->up_since = NEVER; /* Only a timer knows whether silence was sure. */
    tick->reply_to = reply_to;
    take_step(transaction, request, tick, result);
    result->repeated = true;
}

void transaction_apply(Transaction *transaction, Event *event, Result *result)
{
    /* An opening only records what a page has already shown. */
    if (event->kind != EVENT_OPEN &&
        !transaction_check_credential(transaction, event->caller, &event->credential,
                                      &result->error))
        return;
    if (event->caller.role != CALLER_NOBODY && event->kind != EVENT_SUBMIT &&
        transaction_is_full(transaction) && requests_is_large(transaction->db, event->id)) {
        fail(&result->error, PROBLEM_UNAVAILABLE, "Too many large requests are under way.");
    } else if (event->kind != EVENT_SUBMIT) {
        g_autoptr(RequestRef) request = load_reviewed(transaction, event->id, &result->error);
        if (request)
            take_step(transaction, request, event, result);
    } else if (event->is_fresh || !answer_repeat(transaction, event->submission, result)) {
        uint32_t random[2];
        random_fill(random, sizeof random);
        event->id = request_id_after(transaction->last_id, transaction->batch->now, random[0]);
        event->draw = random[1];
        take_step(transaction, NULL, event, result);
    } else if (event->reply_to && result->request && result->request->status == STATUS_PENDING) {
        follow(transaction, event->reply_to, result);
    }
}

void transaction_adopt_config(Transaction *transaction, const Keyring *keyring)
{
    Db *db = transaction->db;
    const Config *config = transaction->batch->config;
    Digest previous = transaction->head.config;
    audit_note_config(db, &transaction->head, config, transaction->batch->now);
    if (config_history_record(db, keyring, config, &previous, transaction->head.seq))
        agenda_start_review(db);
    adoption_save(db, keyring, config, transaction->head.seq);
    config_history_load(db, config);
    history_adopt(db, config);
}

int64_t transaction_record(Transaction *transaction, const Entry *entry)
{
    audit_append(transaction->db, &transaction->head, transaction->batch->now, 0, entry);
    return transaction->head.seq;
}

int64_t transaction_record_outcome(Transaction *transaction, EntryType type, Caller actor,
                                   const char *outcome)
{
    audit_append_outcome(transaction->db, &transaction->head, transaction->batch->now, type, actor,
                         outcome);
    return transaction->head.seq;
}
