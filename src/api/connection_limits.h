/* Counts the connections that each caller keeps open, so that no caller can use them all. */
#pragma once

#include "api/server.h"

typedef enum { CONNECTION_WAIT, CONNECTION_SOCKET, CONNECTION_PAGE } ConnectionKind;

/* Counts the call until its HTTP request ends. Fails if the caller already has too many connections
 * of that kind. */
bool connection_limit_acquire(RouteCall *call, ConnectionKind kind, GError **error);
