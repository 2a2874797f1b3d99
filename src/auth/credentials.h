/* Checks a caller's credential again, inside the transaction that acts on it. The caller was first
 * authenticated on the event loop, and a reload or a sign-out may have revoked that since. */
#pragma once

#include "db/db.h"
#include "model/event.h"

/* Fails unless the credential still belongs to this caller. See store/clock.h for `steady_now`. */
bool credential_check(Db *db, const Config *config, Caller caller, const Credential *credential,
                      Instant steady_now, GError **error);
