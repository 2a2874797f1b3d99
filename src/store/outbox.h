/* Messages that are still to be sent, and where cards were put. Each call runs inside the caller's
 * transaction.
 *
 * Messages of one request and destination go out in order: only the first is ever due. A lane is a
 * queue that is served most urgent first. */
#pragma once

#include "db/db.h"
#include "model/message.h"

/* If the same is already waiting, and has never been tried, the two become one. It is quicker if
 * its request and destination are known to have no others. */
void outbox_add(Db *db, const char *send_queue, const Message *message, bool may_have_others);

/* Up to `limit` that are due. An array of Message, whose texts are in `arena`. */
GArray *outbox_due(Db *db, Arena *arena, const char *send_queue, Instant now, int limit);
Instant outbox_next_due(Db *db, const char *send_queue); /* NEVER if it has none. */

/* Saves its `attempts`, and hides it until the lease runs out. */
void outbox_lease(Db *db, const Message *message, Instant until);

/* These two do nothing if a later attempt has been leased since. Postponing ends the lease. */
void outbox_renew(Db *db, const Message *message, Instant until);
void outbox_postpone(Db *db, const Message *message, Instant until);

/* The next of its request and destination, if any, becomes due. */
void outbox_remove(Db *db, const Message *message, Instant now);

/* For a start, when no other process can hold one. */
void outbox_end_leases(Db *db, Instant now);

/* Walks the lanes that have messages, from "" on. NULL after the last. */
const char *outbox_send_queue_after(Db *db, Arena *arena, const char *send_queue);

/* A card that was delivered to a person or a group's shared address. */
typedef struct {
    int version; /* 0 if there is none. */
    ShownPart shown;
    const char *address;   /* The service's name for where it is, if it has one, */
    const char *reference; /* and for the message. */
} SentCard;

/* A whole card is not forgotten for a lesser one that follows it. */
void sent_cards_save(Db *db, const Message *message, const SentCard *card);

/* The latest of `version` or before. */
SentCard sent_cards_find(Db *db, Arena *arena, RequestId request, const char *destination,
                         int version);

/* The cards that went out as one message of a service. An array of Message. */
GArray *sent_cards_with_reference(Db *db, Arena *arena, const char *reference);

/* Forgets the cards, on every channel, of a person or group whose address has changed. */
void sent_cards_forget(Db *db, const char *name, bool is_group);
