/* What a batch does besides its commands, on the writer's thread: timers, sends, retention and
 * tidying. It remembers when each is next due only to save queries: looking early does no harm. */
#pragma once

#include "engine/lanes.h"

typedef struct Chores Chores;

Chores *chores_new(Db *db);
void chores_free(Chores *chores);
Lanes *chores_lanes(Chores *chores);

/* Does a little of whatever is due. A node that `is_outdated` only keeps its sends' leases. */
void chores_do(Chores *chores, Transaction *transaction, bool is_outdated);
Instant chores_next_due(const Chores *chores, bool is_outdated);

/* Call one or the other after each transaction. */
void chores_note_commit(Chores *chores, const Transaction *transaction);
void chores_look_again(Chores *chores);
