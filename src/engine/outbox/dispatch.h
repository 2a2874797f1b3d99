/* A message's life in the outbox, on the writer's thread: queued, looked at, leased, settled. */
#pragma once

#include "engine/transaction.h"

/* Of up to `limit` that are due in a lane, those worth sending now, as an array of OutboxItem that
 * lives on `arena`. The rest are dropped or postponed. So are large requests, while memory is
 * short. */
GArray *dispatch_take_due(Transaction *transaction, Arena *arena, const char *send_queue,
                          int limit);

/* Adds one attempt to the batch. */
void dispatch_lease(Transaction *transaction, const char *send_queue, OutboxItem *items, int count);

/* Records how an attempt ended, and removes its messages or sets when to try again. */
void dispatch_finish_attempt(Transaction *transaction, const SendAttempt *attempt);
void dispatch_finish_message(Transaction *transaction, const Message *message,
                             DeliveryResult delivery_result);

/* Records only: for a message that has left the outbox, when its service reports on it later. */
void dispatch_record(Transaction *transaction, const Message *message,
                     const DeliveryResult *delivery_result);
