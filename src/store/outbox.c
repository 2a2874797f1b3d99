#include "store/outbox.h"

#define SAME_THREAD " WHERE request = ?1 AND channel = ?2"
#define THREAD(message) db_int((message)->request), db_text((message)->channel)
#define EVERY_URGENCY                                                           \
    "urgency IN (0, 1, 2, 3)" /* Spelt out, so that the index is used for each. \
                               */

static int64_t first_cause(Db *db, const Message *message)
{
    return db_number(db, "SELECT min(cause) FROM outbox" SAME_THREAD, THREAD(message));
}

void outbox_add(Db *db, const Message *message)
{
    const char *status = status_names[message->status];
    bool is_behind = first_cause(db, message);
    db_run(db,
           "INSERT INTO outbox (request, channel, cause, status, step, urgency, created_at, "
           "due_at, attempts, leased)"
           " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, 0, 0)",
           THREAD(message), db_int(message->cause), db_text(status), db_int(message->step),
           db_int(message->urgency), db_int(message->created_at),
           db_nonzero(is_behind ? 0 : message->created_at));
    /* What it has made stale need not wait for a retry or an opening before being dropped. */
    if (is_behind)
        db_run(db,
               "UPDATE outbox SET due_at = ?3" SAME_THREAD
               " AND due_at > ?3 AND leased = 0 AND status <> ?4",
               THREAD(message), db_int(message->created_at), db_text(status));
}

GArray *outbox_due(Db *db, const char *channel, Instant now, int limit)
{
    GArray *messages = g_array_new(FALSE, FALSE, sizeof(Message));
    g_autoptr(DbRows) rows = db_query(
        db,
        "SELECT request, cause, status, step, urgency, created_at, attempts FROM outbox"
        " WHERE channel = ?1 AND " EVERY_URGENCY " AND due_at <= ?2 ORDER BY urgency, due_at",
        db_text(channel), db_int(now));
    while ((int)messages->len < limit && rows_next(rows)) {
        int status = keyword_find(status_names, rows_text(rows, 2));
        Message message = {
            rows_int(rows, 0),      channel,           rows_int(rows, 1), MAX(status, 0),
            (int)rows_int(rows, 3), rows_int(rows, 4), rows_int(rows, 5), (int)rows_int(rows, 6)};
        g_array_append_val(messages, message);
    }
    return messages;
}

Instant outbox_next_due(Db *db, const char *channel)
{
    Instant next = NEVER;
    for (int urgency = URGENCY_CRITICAL; urgency <= URGENCY_LOW; urgency++) {
        Instant due = db_number(db,
                                "SELECT min(due_at) FROM outbox WHERE channel = ?1 AND urgency = "
                                "?2 AND due_at IS NOT NULL",
                                db_text(channel), db_int(urgency));
        if (due)
            next = MIN(next, due);
    }
    return next;
}

void outbox_lease(Db *db, const Message *message, Instant until)
{
    db_run(db,
           "UPDATE outbox SET due_at = ?4, attempts = ?5, leased = 1" SAME_THREAD " AND cause = ?3",
           THREAD(message), db_int(message->cause), db_int(until), db_int(message->attempts));
}

void outbox_postpone(Db *db, const Message *message, Instant until)
{
    db_run(db,
           "UPDATE outbox SET due_at = ?4, leased = 0" SAME_THREAD
           " AND cause = ?3 AND attempts = ?5",
           THREAD(message), db_int(message->cause), db_int(until), db_int(message->attempts));
}

void outbox_remove(Db *db, const Message *message, Instant now)
{
    db_run(db, "DELETE FROM outbox" SAME_THREAD " AND cause = ?3", THREAD(message),
           db_int(message->cause));
    int64_t next = first_cause(db, message);
    if (next)
        db_run(db, "UPDATE outbox SET due_at = ?4" SAME_THREAD " AND cause = ?3 AND due_at IS NULL",
               THREAD(message), db_int(next), db_int(now));
}

Names outbox_take_over(Db *db, Arena *arena, Instant now)
{
    db_run(db, "UPDATE outbox SET due_at = ?1, leased = 0 WHERE leased = 1", db_int(now));
    Names channels = NULL;
    g_autoptr(DbRows) rows =
        db_query_with(db, "SELECT DISTINCT channel FROM outbox WHERE due_at IS NOT NULL", NULL);
    while (rows_next(rows))
        channels = names_with(arena, channels, arena_text(arena, rows_text(rows, 0)));
    return channels;
}
