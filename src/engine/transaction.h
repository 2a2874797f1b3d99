/* One try at a batch, on the writer's thread: the one path by which any event changes the store. */
#pragma once

#include "engine/batch.h"

typedef struct SendScheduler SendScheduler;

struct Transaction {
    Db *db;
    Batch *batch;
    SendScheduler *scheduler;
    AuditHead head;
    RequestId last_id;
    Instant first_timer; /* The earliest that it has set. */
    GHashTable *pending; /* Each agent's count, read and written once. */
    GArray *expected;    /* RequestId */
    GPtrArray *loaded;   /* The last few of those; may be NULL. */
    size_t loaded_size;  /* The memory of the requests that it has read from the store. */
    bool has_edited;
};

/* Inside the store's own transaction, whose last entry and request are `head` and `last_id`. */
Transaction transaction_start(Db *db, Batch *batch, SendScheduler *scheduler, AuditHead head,
                              RequestId last_id);
void transaction_finish(Transaction *transaction);

/* Finds out, in one round trip, which of the batch's submits are like nothing before them. */
void transaction_prefetch(Transaction *transaction);

/* Says which request will be loaded next, so that several share a round trip. 0 is none. */
void transaction_expect(Transaction *transaction, RequestId id);

/* The request as this transaction has it. */
const Request *transaction_load(Transaction *transaction, RequestId id, GError **error);

/* Whether it has read so many large requests that it must read no more of them. */
bool transaction_is_full(const Transaction *transaction);

/* Puts the batch's configuration on record and in force. */
void transaction_activate_config(Transaction *transaction, const Keyring *keyring);

/* The batch's time as steady time. See store/clock.h. */
Instant transaction_steady_now(const Transaction *transaction);

/* Checks the event's credential, looks up the facts, takes the core's step, and saves the state,
 * the audit entries and the messages. */
void transaction_apply(Transaction *transaction, Event *event, CommandResult *result);

/* Adds an entry that is about no request. Returns its sequence number. */
int64_t transaction_record(Transaction *transaction, const AuditEntry *entry);
