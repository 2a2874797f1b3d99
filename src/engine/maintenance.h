/* What a batch does besides its commands, on the writer's thread: timers, sends, retention and
 * tidying. It remembers when each is next due only to save queries: looking early does no harm. */
#pragma once

#include "engine/outbox/send_scheduler.h"

typedef struct Maintenance Maintenance;

Maintenance *maintenance_new(Db *db);
void maintenance_free(Maintenance *maintenance);
SendScheduler *maintenance_scheduler(Maintenance *maintenance);

/* Does a little of whatever is due. A node that `is_outdated` only keeps its sends' leases. */
void maintenance_run(Maintenance *maintenance, Transaction *transaction, bool is_outdated);
Instant maintenance_next_due(const Maintenance *maintenance, bool is_outdated);

/* Call one or the other after each transaction. */
void maintenance_note_commit(Maintenance *maintenance, const Transaction *transaction);
void maintenance_reset(Maintenance *maintenance);
