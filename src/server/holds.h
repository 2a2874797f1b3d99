/* Counts the connections that each caller keeps open, so that none can take them all. */
#pragma once

#include "server/call.h"

typedef enum { HOLD_WAIT, HOLD_SOCKET, HOLD_PAGE } HoldKind;

/* Counts the call until its exchange is over. Fails if its caller has too many of that kind. */
bool holds_take(Call *call, HoldKind kind, GError **error);
