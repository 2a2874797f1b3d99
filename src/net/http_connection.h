/* What http_server.c and http_request.c share, and nobody else sees. */
#pragma once

#include "net/http_server.h"

#include <microhttpd.h>

#define TRANSFER_DEADLINE (30 * SECOND) /* To send a request, or to take its answer. */
enum { HEADER_MEMORY = 20 * 1024 };

struct HttpServer {
    struct MHD_Daemon *daemon;
    uv_poll_t poll;
    uv_idle_t again; /* Runs the daemon when it has work that no socket will announce. */
    HttpHandler *handler;
    void *data;
    int listener;
    int suspended;
    int connections;
    int max_connections;
    size_t max_body_size;
    size_t reserved;
    int open_handles;
    bool is_shutting_down;
};

typedef struct {
    HttpServer *http;
    uv_timer_t timer; /* Its deadline or, while a request is parked, that request's wait. */
    int fd;
    bool is_over_limit; /* It came when there were too many, and is only told so. */
    bool is_upgraded;   /* It then has a second descriptor, and counts twice. */
    HttpRequest *http_request;
} Connection;

typedef struct Header {
    const char *name;
    const char *value;
    const struct Header *next;
} Header;

struct HttpRequest {
    Arena *arena;
    Connection *connection;
    struct MHD_Connection *mhd;
    const char *method;
    const char *path;
    GString *body;
    size_t reserved;
    GError *refusal; /* Its body is then thrown away. */
    bool is_dispatched;
    bool is_suspended;
    bool is_dropped;

    const Header *headers; /* Of the answer. */
    unsigned status;
    struct MHD_Response *response;

    Duration wait_left;
    void (*over)(void *data);
    void *callback_data;
    uv_poll_t *disconnect_poll;

    /* Of an answer in pieces. The piece is in `body`, and `over` asks for the next. */
    size_t sent;
    ssize_t outcome; /* 0 while there is more to come. */
};

/* The connection is cut after `limit`, unless this is called again. */
void connection_set_deadline(Connection *connection, Duration limit);

/* The daemon leaves an exchange's connection alone from the one to the other. */
void connection_suspend(HttpRequest *http_request);
void connection_resume(HttpRequest *http_request);

/* Lets libmicrohttpd do all the work that it has ready. */
void http_run_daemon(HttpServer *http);
