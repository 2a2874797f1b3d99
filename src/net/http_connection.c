#include "net/http_connection.h"

static void on_rerun(uv_idle_t *rerun)
{
    http_run_daemon(rerun->data);
}

void http_run_daemon(HttpServer *http)
{
    uv_idle_stop(&http->rerun);
    MHD_run(http->daemon);
    MHD_UNSIGNED_LONG_LONG timeout;
    if (MHD_get_timeout(http->daemon, &timeout) == MHD_YES && timeout == 0)
        uv_idle_start(&http->rerun, on_rerun);
}

static void on_deadline(uv_timer_t *timer)
{
    shutdown(((Connection *)timer->data)->fd, SHUT_RDWR);
}

void connection_set_deadline(Connection *connection, Duration limit)
{
    uv_timer_start(&connection->timer, on_deadline,
                   connection->is_over_limit ? SECOND : (uint64_t)limit, 0);
}

void connection_suspend(HttpRequest *http_request)
{
    http_request->is_suspended = true;
    http_request->connection->http->suspended++;
    MHD_suspend_connection(http_request->mhd);
}

void connection_resume(HttpRequest *http_request)
{
    HttpServer *http = http_request->connection->http;
    connection_set_deadline(http_request->connection, TRANSFER_DEADLINE);
    if (!http_request->is_suspended)
        return;
    http_request->is_suspended = false;
    http->suspended--;
    MHD_resume_connection(http_request->mhd);
    uv_idle_start(&http->rerun, on_rerun);
}
