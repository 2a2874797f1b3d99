#include "engine/writer.h"

#include "base/log.h"
#include "core/wording.h"
#include "engine/chores.h"
#include "engine/dispatch.h"
#include "store/adoptions.h"
#include "store/agenda.h"
#include "store/history.h"
#include "store/nodes.h"
#include "store/requests.h"
#include "store/sign_ins.h"

#define RETRY_AFTER_FAILURE SECOND
#define CHECK_IN_EVERY (SECOND / 2)
enum { MOST_NEWS = 10000 };

struct Writer {
    Db *db;
    Keys *keys;
    Chores *chores;

    /* As of its last commit. They hold for as long as nobody else writes. */
    bool remembers;
    AuditHead head;
    RequestId last_id;
    Instant checked_in_at;
    bool is_outdated;
};

Writer *writer_new(Db *db, Keys *keys)
{
    Writer writer = {db, keys, .chores = chores_new(db)};
    return g_memdup2(&writer, sizeof writer);
}

void writer_free(Writer *writer)
{
    chores_free(writer->chores);
    g_free(writer);
}

static Adoption adoption(const Writer *writer, const Config *config)
{
    return writer->keys && db_is_shared(writer->db)
               ? adoption_of(writer->db, keys_ring(writer->keys), config)
               : ADOPTION_IN_FORCE;
}

/* Reads again what others may have changed, and finds out what they did. */
static void catch_up(Writer *writer, Batch *batch, AuditHead head)
{
    Db *db = writer->db;
    g_autoptr(GError) error = NULL;
    writer->head = head;
    writer->last_id = requests_last_id(db);
    if (writer->keys && !keys_load(writer->keys, db, &error))
        db_note_failure(db, error->message);
    bool is_outdated = adoption(writer, batch->config) != ADOPTION_IN_FORCE;
    if (!db_has_failed(db) && !batch->adopts_config)
        writer->is_outdated = is_outdated;

    batch->others_wrote = true;
    batch->snapshots = NULL;
    g_clear_pointer(&batch->news, g_array_unref);
    if (head.seq >= batch->heard_to && head.seq - batch->heard_to <= MOST_NEWS)
        batch->news = audit_changed_since(db, batch->heard_to);
}

static void adopt_config(Writer *writer, Transaction *transaction)
{
    const Batch *batch = transaction->batch;
    if (audit_note_config(writer->db, &transaction->head, batch->config, batch->now))
        agenda_start_review(writer->db);
    if (writer->keys)
        adoption_save(writer->db, keys_ring(writer->keys), batch->config, transaction->head.seq);
    history_adopt(writer->db, batch->config);
    sign_ins_prune(writer->db, batch->config, batch->now);
    chores_look_again(writer->chores);
}

static void run_command(const Writer *writer, Transaction *transaction, Command *command)
{
    result_clear(&command->result);
    if (command->attempt)
        dispatch_settle(transaction, command->attempt);
    else if (writer->is_outdated)
        fail(&command->result.error, PROBLEM_UNAVAILABLE, WORDING_OUTDATED);
    else if (command->event)
        transaction_apply(transaction, command->event, &command->result);
    else
        command->job(transaction, command->data, &command->result);
}

/* If it `is_careful`, it waits for the store after each, and returns the one that made it fail. */
static Command *run_commands(const Writer *writer, Transaction *transaction, bool is_careful)
{
    GPtrArray *commands = transaction->batch->commands;
    transaction_look_ahead(transaction);
    for (guint i = 0; i < commands->len && !db_has_failed(writer->db); i++) {
        Command *command = commands->pdata[i];
        if (!command->is_broken)
            run_command(writer, transaction, command);
        if (is_careful)
            db_wait(writer->db);
        if (is_careful && db_has_failed(writer->db))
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

static void note_failure(Writer *writer, Batch *batch)
{
    writer->remembers = false;
    batch_clear_results(batch);
    chores_look_again(writer->chores);
    batch->up_since = batch->now;
    batch->next_due = batch->now + RETRY_AFTER_FAILURE;
}

/* With nothing to write it needs no lock, and only hears what others did. */
static void look(Writer *writer, Batch *batch)
{
    db_begin(writer->db, DB_READ);
    batch->now = db_now(writer->db);
    AuditHead head = audit_head(writer->db);
    if (head.seq != batch->heard_to)
        catch_up(writer, batch, head);
    batch->first_cursor = batch->cursor = head.seq;
    if (!db_end(writer->db, &batch->error))
        note_failure(writer, batch);
}

/* Returns false, having ended the transaction, if the batch cannot be run at all. */
static bool begin(Writer *writer, Batch *batch)
{
    Db *db = writer->db;
    g_clear_error(&batch->error);
    db_begin(db, DB_WRITE);
    batch->now = db_now(db);
    if (!writer->remembers || db_others_wrote(db))
        catch_up(writer, batch, audit_head(db));
    batch->first_cursor = writer->head.seq;
    bool is_stale = batch->adopts_config && !batch->may_revert &&
                    adoption(writer, batch->config) == ADOPTION_REPLACED;
    if (!is_stale && !db_has_failed(db))
        return true;
    if (db_end(db, &batch->error))
        fail(&batch->error, PROBLEM_SETUP,
             "A newer configuration has replaced this one. Copy the newer one here or, to go back "
             "on every node, use `okayd serve --revert`.");
    return false;
}

/* Also after another's write, which a standby may not have yet: only a commit that writes waits for
 * it, and nothing is to be acknowledged on the strength of it before. */
static void check_in(Writer *writer, const Batch *batch)
{
    bool is_due = batch->others_wrote || batch->is_last ||
                  ABS(batch->now - writer->checked_in_at) >= CHECK_IN_EVERY;
    if (!writer->keys || !db_is_shared(writer->db) || !is_due)
        return;
    bool is_deaf = writer->is_outdated || !batch->up_since;
    nodes_check_in(writer->db, batch->config, is_deaf ? batch->now : batch->up_since,
                   batch->is_last ? NEVER : batch->now);
    writer->checked_in_at = batch->now;
}

/* Returns whether it is worth trying again: more carefully, or without what failed. */
static bool try_batch(Writer *writer, Batch *batch, bool is_careful)
{
    Db *db = writer->db;
    if (!begin(writer, batch)) {
        note_failure(writer, batch);
        return false;
    }
    Transaction transaction =
        transaction_start(db, batch, chores_lanes(writer->chores), writer->head, writer->last_id);
    check_in(writer, batch);
    if (batch->adopts_config)
        adopt_config(writer, &transaction);
    Command *culprit = run_commands(writer, &transaction, is_careful);
    bool does_chores = batch->runs_background && !db_has_failed(db);
    if (does_chores)
        chores_do(writer->chores, &transaction, writer->is_outdated);
    transaction_finish(&transaction);

    if (db_end(db, &batch->error)) {
        writer->remembers = true;
        writer->head = transaction.head;
        writer->last_id = transaction.last_id;
        writer->is_outdated &= !batch->adopts_config;
        batch->cursor = transaction.head.seq;
        chores_note_commit(writer->chores, &transaction);
        return false;
    }
    note_failure(writer, batch);
    if (culprit)
        break_command(culprit, batch->error);
    if (culprit && !db_is_in_doubt(db))
        log_error("%s", batch->error->message);
    batch->runs_background &= !(is_careful && does_chores);
    return !db_is_in_doubt(db) && (!is_careful || culprit || does_chores);
}

void writer_run(Writer *writer, Batch *batch)
{
    for (guint i = 0; i < batch->commands->len; i++) {
        const Command *command = batch->commands->pdata[i];
        if (command->attempt)
            lanes_note_ended(chores_lanes(writer->chores), command->attempt, instant_now());
    }
    bool has_chores = batch->runs_background &&
                      chores_next_due(writer->chores, writer->is_outdated) <= instant_now();
    if (!batch->commands->len && !batch->adopts_config && !has_chores && !batch->is_last)
        look(writer, batch);
    else
        for (bool is_careful = false; try_batch(writer, batch, is_careful);)
            is_careful = true;

    for (guint i = 0; batch->error && i < batch->commands->len; i++)
        break_command(batch->commands->pdata[i], batch->error);
    batch->is_outdated = writer->is_outdated;
    Instant due = chores_next_due(writer->chores, writer->is_outdated);
    batch->next_due = MAX(batch->next_due, due);
}
