#include "engine/writer.h"

#include "base/log.h"
#include "engine/dispatch.h"
#include "engine/lanes.h"
#include "store/history.h"
#include "store/once.h"
#include "store/outbox.h"
#include "store/replies.h"
#include "store/requests.h"
#include "store/sign_ins.h"

#define TIDY_EVERY HOUR
#define RETRY_AFTER_FAILURE SECOND
#define RETRY_DAMAGED HOUR
enum { TICKS_A_BATCH = 128 }; /* Few enough that decisions never queue long behind timers. */

/* The instants only save queries. Zero means "look now", and is always safe. */
struct Writer {
    Db *db;
    Lanes *lanes;
    Instant timers_due;
    Instant tidy_due;
};

Writer *writer_new(Db *db, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    Instant now = instant_now();
    db_begin(db);
    Names lanes = outbox_take_over(db, arena, now);
    if (!db_end(db, error))
        return NULL;
    Writer writer = {db, .lanes = lanes_new()};
    FOR_EACH_NAME(lane, lanes)
        lanes_wake(writer.lanes, lane, 0);
    return g_memdup2(&writer, sizeof writer);
}

void writer_free(Writer *writer)
{
    lanes_free(writer->lanes);
    g_free(writer);
}

/* Takes `ids`, and returns how many there were. */
static guint tick(Writer *writer, Transaction *transaction, GArray *ids)
{
    guint count = ids->len;
    for (guint i = 0; i < count && !db_has_failed(writer->db); i++) {
        RequestId id = g_array_index(ids, RequestId, i);
        g_autoptr(Event) event = event_new(EVENT_TICK, (Caller){CALLER_NOBODY, NULL}, id);
        event->up_since = transaction->batch->up_since;
        g_auto(Result) result = {0};
        transaction_apply(transaction, event, &result);
        if (result.error && !db_has_failed(writer->db)) {
            log_error("%s", result.error->message);
            requests_postpone(writer->db, id, transaction->batch->now + RETRY_DAMAGED);
        }
    }
    g_array_unref(ids);
    return count;
}

static void run_background(Writer *writer, Transaction *transaction)
{
    const Batch *batch = transaction->batch;
    if (writer->timers_due <= batch->now) {
        tick(writer, transaction, requests_due(writer->db, batch->now, TICKS_A_BATCH));
        writer->timers_due = requests_next_due(writer->db);
    }
    if (writer->tidy_due <= batch->now) {
        bool has_more = history_tidy(writer->db, batch->config, batch->now);
        has_more |= tick(writer, transaction,
                         requests_take_for_review(writer->db, TICKS_A_BATCH)) == TICKS_A_BATCH;
        if (!has_more) {
            replies_tidy(writer->db, batch->now);
            once_tidy(writer->db, batch->now);
            sign_ins_prune(writer->db, batch->config, batch->now);
        }
        writer->tidy_due = has_more ? 0 : batch->now + TIDY_EVERY;
    }
    lanes_fill(transaction, writer->timers_due <= batch->now);
}

static void adopt_config(Writer *writer, Transaction *transaction)
{
    const Batch *batch = transaction->batch;
    if (audit_note_config(writer->db, &transaction->head, batch->config, batch->now))
        requests_start_review(writer->db);
    history_adopt(writer->db, batch->config);
    sign_ins_prune(writer->db, batch->config, batch->now);
    writer->tidy_due = 0;
}

/* Returns the command that made the store fail, if one did. */
static Command *run_commands(Transaction *transaction)
{
    GPtrArray *commands = transaction->batch->commands;
    for (guint i = 0; i < commands->len && !db_has_failed(transaction->db); i++) {
        Command *command = commands->pdata[i];
        if (command->is_broken)
            continue;
        result_clear(&command->result);
        if (command->event)
            transaction_apply(transaction, command->event, &command->result);
        else if (command->attempt)
            dispatch_settle(transaction, command->attempt);
        else
            command->job(transaction, command->data, &command->result);
        if (db_has_failed(transaction->db))
            return command;
    }
    return NULL;
}

static void break_command(Command *command, const GError *error)
{
    result_clear(&command->result);
    command->result.error = g_error_copy(error);
    command->is_broken = true;
}

/* Returns whether it is worth trying again, now that what failed has been left out. */
static bool try_batch(Writer *writer, Batch *batch)
{
    Db *db = writer->db;
    db_begin(db);
    batch->now = instant_now(); /* With the lock held, so that waiting for it admits no late yes. */
    Transaction transaction = {db,   batch, writer->lanes, audit_head(db), requests_last_id(db),
                               NEVER};
    if (batch->adopts_config)
        adopt_config(writer, &transaction);
    Command *culprit = run_commands(&transaction);
    bool commands_passed = !db_has_failed(db);
    if (batch->runs_background && commands_passed)
        run_background(writer, &transaction);
    bool background_failed = commands_passed && db_has_failed(db);

    g_clear_error(&batch->error);
    if (db_end(db, &batch->error)) {
        batch->cursor = transaction.head.seq;
        writer->timers_due = MIN(writer->timers_due, transaction.first_timer);
        return false;
    }
    log_error("%s", batch->error->message);
    batch_clear_results(batch);
    lanes_wake_all(writer->lanes);
    writer->timers_due = writer->tidy_due = 0;
    batch->up_since = batch->now;
    batch->next_due = batch->now + RETRY_AFTER_FAILURE;
    if (culprit)
        break_command(culprit, batch->error);
    batch->runs_background &= !background_failed;
    return culprit || background_failed;
}

void writer_run(Writer *writer, Batch *batch)
{
    for (guint i = 0; i < batch->commands->len; i++) {
        const Command *command = batch->commands->pdata[i];
        if (command->attempt)
            lanes_note_ended(writer->lanes, command->attempt, instant_now());
    }
    while (try_batch(writer, batch))
        continue;

    for (guint i = 0; batch->error && i < batch->commands->len; i++)
        break_command(batch->commands->pdata[i], batch->error);
    for (guint i = 0; i < batch->attempts->len; i++)
        lanes_note_started(writer->lanes, batch->attempts->pdata[i], batch->now);
    Instant sends_due = lanes_next_due(writer->lanes);
    Instant due = MIN(sends_due, MIN(writer->timers_due, writer->tidy_due));
    batch->next_due = MAX(batch->next_due, due);
}
