#include "store/outbox.h"

#define SAME_THREAD " WHERE request = ?1 AND destination = ?2"
#define SAME_MESSAGE SAME_THREAD " AND place = ?3"
#define THREAD(message) db_int((message)->request), db_text((message)->destination)
/* One entry may cause both a new card and an update of the old. */
#define MESSAGE(message) \
    THREAD(message), db_int((message)->cause * 2 + ((message)->purpose == PURPOSE_UPDATE))
#define EVERY_URGENCY                                                           \
    "urgency IN (0, 1, 2, 3)" /* Spelt out, so that the index is used for each. \
                               */

static int word_at(DbRows *row, int column, Names words)
{
    int index = keyword_find(words, rows_text(row, column));
    return MAX(index, 0);
}

/* Returns whether it has become part of one that is waiting. */
static bool join_thread(Db *db, const Message *message)
{
    const char *status = status_names[message->status];
    /* What it is behind may now be stale, and must not hold it up until a retry or an opening. */
    db_run(db, "UPDATE outbox SET due_at = ?3" SAME_THREAD " AND due_at > ?3 AND leased = 0",
           THREAD(message), db_int(message->created_at));
    db_run(db, "UPDATE outbox SET urgency = ?3" SAME_THREAD " AND urgency > ?3", THREAD(message),
           db_int(message->urgency));
    return message->request &&
           db_run(db,
                  "UPDATE outbox SET status = ?3, step = ?4" SAME_THREAD
                  " AND purpose = ?5 AND version = ?6 AND attempts = 0",
                  THREAD(message), db_text(status), db_int(message->step),
                  db_text(purpose_names[message->purpose]), db_int(message->version));
}

void outbox_add(Db *db, const char *lane, const Message *message)
{
    bool is_behind = db_number(db, "SELECT 1 FROM outbox" SAME_THREAD, THREAD(message));
    if (is_behind && join_thread(db, message))
        return;
    db_run(db,
           "INSERT INTO outbox (request, destination, place, lane, purpose, status, version, step, "
           "urgency, created_at,"
           " due_at, text, attempts, leased) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, "
           "?12, 0, 0)",
           MESSAGE(message), db_text(lane), db_text(purpose_names[message->purpose]),
           db_text(status_names[message->status]), db_int(message->version), db_int(message->step),
           db_int(message->urgency), db_int(message->created_at),
           db_nonzero(is_behind ? 0 : message->created_at), db_text(message->text));
}

GArray *outbox_due(Db *db, Arena *arena, const char *lane, Instant now, int limit)
{
    GArray *messages = g_array_new(FALSE, FALSE, sizeof(Message));
    g_autoptr(DbRows) rows = db_query(db,
                                      "SELECT request, destination, place / 2, purpose, status, "
                                      "version, step, urgency, created_at, attempts, text"
                                      " FROM outbox WHERE lane = ?1 AND " EVERY_URGENCY
                                      " AND due_at <= ?2 ORDER BY urgency, due_at",
                                      db_text(lane), db_int(now));
    while ((int)messages->len < limit && rows_next(rows)) {
        Message message = {
            .request = rows_int(rows, 0),
            .destination = arena_text(arena, rows_text(rows, 1)),
            .cause = rows_int(rows, 2),
            .purpose = word_at(rows, 3, purpose_names),
            .status = word_at(rows, 4, status_names),
            .version = (int)rows_int(rows, 5),
            .step = (int)rows_int(rows, 6),
            .urgency = rows_int(rows, 7),
            .created_at = rows_int(rows, 8),
            .attempts = (int)rows_int(rows, 9),
            .text = arena_text(arena, rows_text(rows, 10)),
        };
        g_array_append_val(messages, message);
    }
    return messages;
}

Instant outbox_next_due(Db *db, const char *lane)
{
    Instant next = NEVER;
    for (int urgency = URGENCY_CRITICAL; urgency <= URGENCY_LOW; urgency++) {
        Instant due = db_number(db,
                                "SELECT min(due_at) FROM outbox WHERE lane = ?1 AND urgency = ?2 "
                                "AND due_at IS NOT NULL",
                                db_text(lane), db_int(urgency));
        if (due)
            next = MIN(next, due);
    }
    return next;
}

void outbox_lease(Db *db, const Message *message, Instant until)
{
    db_run(db, "UPDATE outbox SET due_at = ?4, attempts = ?5, leased = 1" SAME_MESSAGE,
           MESSAGE(message), db_int(until), db_int(message->attempts));
}

void outbox_postpone(Db *db, const Message *message, Instant until)
{
    db_run(db, "UPDATE outbox SET due_at = ?4, leased = 0" SAME_MESSAGE " AND attempts = ?5",
           MESSAGE(message), db_int(until), db_int(message->attempts));
}

const char *outbox_remove(Db *db, Arena *arena, const Message *message, Instant now)
{
    db_run(db, "DELETE FROM outbox" SAME_MESSAGE, MESSAGE(message));
    DbRows *next = db_query(db, "SELECT place, lane FROM outbox" SAME_THREAD " ORDER BY place",
                            THREAD(message));
    int64_t place = rows_next(next) ? rows_int(next, 0) : 0;
    const char *lane = place ? arena_text(arena, rows_text(next, 1)) : NULL;
    rows_close(next);
    if (place)
        db_run(db, "UPDATE outbox SET due_at = ?4" SAME_MESSAGE " AND due_at IS NULL",
               THREAD(message), db_int(place), db_int(now));
    return lane;
}

Names outbox_take_over(Db *db, Arena *arena, Instant now)
{
    db_run(db, "UPDATE outbox SET due_at = ?1, leased = 0 WHERE leased = 1", db_int(now));
    Names lanes = NULL;
    g_autoptr(DbRows) rows =
        db_query_with(db, "SELECT DISTINCT lane FROM outbox WHERE due_at IS NOT NULL", NULL);
    while (rows_next(rows))
        lanes = names_with(arena, lanes, arena_text(arena, rows_text(rows, 0)));
    return lanes;
}

void postings_save(Db *db, const Message *card, const Posting *posting)
{
    db_run(
        db,
        "INSERT INTO postings (request, destination, version, step, extent, address, reference)"
        " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (request, destination, version) DO UPDATE"
        " SET step = ?4, extent = ?5, address = ?6, reference = ?7 WHERE postings.extent <> "
        "'whole' OR ?5 = 'whole'",
        THREAD(card), db_int(card->version), db_int(card->step),
        db_text(extent_names[posting->extent]), db_text(posting->address),
        db_text(posting->reference));
}

Posting postings_find(Db *db, Arena *arena, RequestId request, const char *destination, int version)
{
    g_autoptr(DbRows) row =
        db_query(db,
                 "SELECT version, extent, address, reference FROM postings" SAME_THREAD
                 " AND version <= ?3 ORDER BY version DESC",
                 db_int(request), db_text(destination), db_int(version));
    if (!rows_next(row))
        return (Posting){0};
    return (Posting){(int)rows_int(row, 0), word_at(row, 1, extent_names),
                     arena_text(arena, rows_text(row, 2)), arena_text(arena, rows_text(row, 3))};
}

GArray *postings_with_reference(Db *db, Arena *arena, const char *reference)
{
    GArray *cards = g_array_new(FALSE, FALSE, sizeof(Message));
    g_autoptr(DbRows) rows = db_query(
        db, "SELECT request, destination, version, step FROM postings WHERE reference = ?1",
        db_text(reference));
    while (rows_next(rows)) {
        Message card = {rows_int(rows, 0), arena_text(arena, rows_text(rows, 1)),
                        .version = (int)rows_int(rows, 2), .step = (int)rows_int(rows, 3),
                        .attempts = 1};
        g_array_append_val(cards, card);
    }
    return cards;
}
