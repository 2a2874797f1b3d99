#include "api/connection_limits.h"

enum { MAX_SOCKETS = 256, MAX_PAGES = 2000 };

typedef struct {
    int counts[CONNECTION_PAGE + 1];
} ConnectionCounts;

static void release(void *count)
{
    --*(int *)count;
}

bool connection_limit_acquire(RouteCall *call, ConnectionKind kind, GError **error)
{
    static const char *const names[] = {"waits", "sockets", "inboxes"};
    Server *server = call->server;
    ConnectionCounts *connection_counts =
        g_hash_table_lookup(server->connection_counts, call->caller.name);
    if (!connection_counts)
        g_hash_table_insert(server->connection_counts, g_strdup(call->caller.name),
                            connection_counts = g_new0(ConnectionCounts, 1));
    /* A socket takes two descriptors. */
    int max_connections = http_server_max_connections(server->http);
    int max = kind == CONNECTION_WAIT
                  ? max_connections * 2 / 5
                  : MIN(kind == CONNECTION_SOCKET ? MAX_SOCKETS : MAX_PAGES, max_connections / 10);
    if (connection_counts->counts[kind] >= max)
        return fail(error, PROBLEM_UNAVAILABLE,
                    "%s has %d %s open, which is the limit for one caller.", call->caller.name, max,
                    names[kind]);
    connection_counts->counts[kind]++;
    arena_adopt(call->arena, &connection_counts->counts[kind], release);
    return true;
}
