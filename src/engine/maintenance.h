/* The background work that a batch does on the writer thread: timers, sends, retention and pruning.
 * The time at which each is next due is remembered only to save queries, so checking early is
 * harmless. */
#pragma once

#include "engine/outbox/send_scheduler.h"

typedef struct Maintenance Maintenance;

Maintenance *maintenance_new(Db *db);
void maintenance_free(Maintenance *maintenance);
SendScheduler *maintenance_scheduler(Maintenance *maintenance);

/* Does a small amount of the work that is due. If the node `is_outdated`, it only renews the leases
 * of its sends. */
void maintenance_run(Maintenance *maintenance, Transaction *transaction, bool is_outdated);
Instant maintenance_next_due(const Maintenance *maintenance, bool is_outdated);

/* After each transaction, call maintenance_note_commit() if it committed, or else
 * maintenance_reset(). */
void maintenance_note_commit(Maintenance *maintenance, const Transaction *transaction);
void maintenance_reset(Maintenance *maintenance);
