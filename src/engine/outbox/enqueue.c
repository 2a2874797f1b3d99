#include "engine/outbox/enqueue.h"

#include "engine/outbox/send_limits.h"
#include "engine/outbox/send_queues.h"

/* Wakes both of the destination's send queues, because the next message may be a card or an
 * update. */
void enqueue_wake(Transaction *transaction, Message message, Instant at)
{
    message.purpose = PURPOSE_CARD;
    scheduler_wake(transaction->scheduler, send_queue_name(transaction->batch->config, &message),
                   at);
    message.purpose = PURPOSE_UPDATE;
    scheduler_wake(transaction->scheduler, send_queue_name(transaction->batch->config, &message),
                   at);
}

static void queue(Transaction *transaction, const Message *message, bool may_have_others)
{
    outbox_add(transaction->db, send_queue_name(transaction->batch->config, message), message,
               may_have_others);
    enqueue_wake(transaction, *message, message->created_at);
}

void enqueue_message(Transaction *transaction, const Message *message)
{
    queue(transaction, message, true);
}

void enqueue_first_message(Transaction *transaction, const Message *message)
{
    queue(transaction, message, false);
}
