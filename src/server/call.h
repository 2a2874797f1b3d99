/* The inside of the server: a call that has been routed, and the handlers that it goes to. */
#pragma once

#include "base/problem.h"
#include "engine/watch.h"
#include "net/websocket.h"
#include "server/http.h"
#include "server/server.h"

struct Server {
    Engine *engine;
    Channels *channels;
    Http *http;
    WebSockets *websockets;
    GQueue polls;   /* Call */
    GQueue sockets; /* See socket.c. */
    bool is_winding_down;
};

/* It lives in its exchange's arena. */
typedef struct {
    Server *server;
    Exchange *exchange; /* NULL once a long poll has been answered. */
    Arena *arena;
    Digest key;
    Caller caller;
    RequestId id;       /* From the path. */
    const Json *query;  /* An object of texts. */
    EventParser *parse; /* For api_command(). */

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
CallHandler socket_open;
CallHandler callback_from_slack;
CallHandler callback_from_twilio;

/* Answers with the problem, which it frees. */
void call_refuse(Call *call, GError *error);

/* Whether `key` is still this caller's. A reload may have taken it away during a wait. */
bool server_still_knows(const Server *server, const Digest *key, Caller caller);

void api_end_polls(Server *server);
void sockets_check_keys(Server *server);
void sockets_wind_down(Server *server);
