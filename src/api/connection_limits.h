/* Counts the connections that each caller keeps open, so that none can take them all. */
#pragma once

#include "api/context.h"

typedef enum { CONNECTION_WAIT, CONNECTION_SOCKET, CONNECTION_PAGE } ConnectionKind;

/* Counts the call until its exchange is over. Fails if its caller has too many of that kind. */
bool connection_limit_acquire(RouteCall *call, ConnectionKind kind, GError **error);
