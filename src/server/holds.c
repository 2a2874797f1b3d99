#include "server/holds.h"

enum { MOST_SOCKETS = 256, MOST_PAGES = 2000 };

typedef struct {
    int counts[HOLD_PAGE + 1];
} Holds;

static void release(void *count)
{
    --*(int *)count;
}

bool holds_take(Call *call, HoldKind kind, GError **error)
{
    static const char *const names[] = {"waits", "sockets", "inboxes"};
    Server *server = call->server;
    Holds *holds = g_hash_table_lookup(server->holds, call->caller.name);
    if (!holds)
        g_hash_table_insert(server->holds, g_strdup(call->caller.name), holds = g_new0(Holds, 1));
    /* A socket takes two descriptors. */
    int room = http_most_connections(server->http);
    int most = kind == HOLD_WAIT ? room * 2 / 5
                                 : MIN(kind == HOLD_SOCKET ? MOST_SOCKETS : MOST_PAGES, room / 10);
    if (holds->counts[kind] >= most)
        return fail(error, PROBLEM_UNAVAILABLE,
                    "%s has %d %s open, which is the most for one caller.", call->caller.name, most,
                    names[kind]);
    holds->counts[kind]++;
    arena_adopt(call->arena, &holds->counts[kind], release);
    return true;
}
