/* The inside of the server: a call that has been routed, and the handlers that it goes to. */
#pragma once

#include "channels/channels.h"
#include "engine/subscriptions.h"
#include "net/http_server.h"
#include "net/thread_pool.h"
#include "net/websocket.h"
#include "util/problem.h"

typedef struct Server {
    Engine *engine;
    Channels *channels;
    HttpServer *http;
    WebSockets *websockets;
    GQueue polls;                  /* RouteCall */
    GQueue sockets;                /* See socket.c. */
    GHashTable *connection_counts; /* See connection_limits.c. */
    ThreadPool *parser;            /* See body_parser.h. */
    bool has_failed_reload;
    bool is_shutting_down;
} Server;

/* It lives in its exchange's arena. */
typedef struct {
    Server *server;
    HttpRequest *http_request; /* NULL once a long poll has been answered. */
    Arena *arena;
    Digest key;
    Caller caller;
    const char *path; /* The endpoint's own, with its "*". */
    const char *part; /* What stood for that, */
    RequestId id;     /* and the id that it is, if any. */
    Instant
        signed_in_until; /* Steady time. Set if the caller is a browser, and `key` is its cookie. */
    int64_t generation;  /* Of the configuration under which that browser was recognised. */
    const Json *query;   /* An object of texts. */
    EventParser *parse;  /* For api_command(). */
    bool is_slow_read;   /* For a page: it is read by engine_read_slow(). */

    /* A long poll. */
    GList link;
    Duration wait;
    unsigned status;
    Waiter *waiter;
    const Request *latest;
} RouteCall;

/* Each answers the call, now or later. */
typedef void RouteHandler(RouteCall *call);
RouteHandler api_submit;
RouteHandler api_get;
RouteHandler api_command;
RouteHandler api_redeem;
RouteHandler api_list;
RouteHandler api_audit;
RouteHandler api_audit_export;
RouteHandler api_audit_head;
RouteHandler api_report;
RouteHandler api_metrics;
RouteHandler socket_open;

/* Answers with the problem, which it frees. */
void call_refuse(RouteCall *call, GError *error);

/* Whether `key` is still this caller's. A reload may have taken it away during a wait. */
bool server_key_is_valid(const Server *server, const Digest *key, Caller caller);

/* Whether its last send did not fail, and its replies can be heard. */
bool server_channel_is_up(const Server *server, const Channel *channel);

void api_end_polls(Server *server);
void sockets_check_keys(Server *server);
void sockets_sign_out(Server *server, const Digest *cookie);
void sockets_begin_shutdown(Server *server);
