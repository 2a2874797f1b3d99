/* The inside of the server: a call that has been routed, and the handlers that it goes to. */
#pragma once

#include "base/problem.h"
#include "engine/watch.h"
#include "net/websocket.h"
#include "net/workers.h"
#include "server/http.h"
#include "server/server.h"

struct Server {
    Engine *engine;
    Channels *channels;
    Http *http;
    WebSockets *websockets;
    GQueue polls;      /* Call */
    GQueue sockets;    /* See socket.c. */
    GHashTable *holds; /* See holds.c. */
    Workers *parser;   /* See parsing.h. */
    bool has_failed_reload;
    bool is_winding_down;
};

/* It lives in its exchange's arena. */
typedef struct {
    Server *server;
    Exchange *exchange; /* NULL once a long poll has been answered. */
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
    bool takes_long;     /* For a page: it is read by engine_study(). */

    /* A long poll. */
    GList link;
    Duration wait;
    unsigned status;
    Waiter *waiter;
    const Request *latest;
} Call;

/* Each answers the call, now or later. */
typedef void CallHandler(Call *call);
CallHandler api_submit;
CallHandler api_get;
CallHandler api_command;
CallHandler api_redeem;
CallHandler api_list;
CallHandler api_audit;
CallHandler api_audit_export;
CallHandler api_audit_head;
CallHandler api_report;
CallHandler api_metrics;
CallHandler socket_open;
CallHandler page_report;
CallHandler page_inbox;
CallHandler page_request;
CallHandler page_link;
CallHandler page_batch;
CallHandler page_sign_in;
CallHandler page_sign_in_link;
CallHandler page_sign_out;
CallHandler page_asset;
CallHandler page_not_found;
CallHandler socket_open_for_page;
CallHandler callback_from_slack;
CallHandler callback_from_twilio;

/* Answers with the problem, which it frees. */
void call_refuse(Call *call, GError *error);

/* Whether `key` is still this caller's. A reload may have taken it away during a wait. */
bool server_still_knows(const Server *server, const Digest *key, Caller caller);

/* Whether its last send did not fail, and its replies can be heard. */
bool server_channel_is_up(const Server *server, ChannelType type);

void api_end_polls(Server *server);
void sockets_check_keys(Server *server);
void sockets_sign_out(Server *server, const Digest *cookie);
void sockets_wind_down(Server *server);
