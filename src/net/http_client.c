#include "net/http_client.h"

#include "util/text.h"
#include "util/url.h"

#include <curl/curl.h>

#define TIMEOUT (15 * SECOND)
enum { MAX_CACHED_CONNECTIONS = 256, MAX_RESPONSE_SIZE = 4 * 1024 * 1024 };

struct HttpClient {
    uv_timer_t timer;
    CURLM *multi;
    GQueue active;
};

typedef struct {
    GList link;
    CURL *easy;
    struct curl_slist *headers;
    GString *response; /* NULL if the response body is discarded. */
    ResponseHandler *done;
    void *data;
} HttpTransfer;

typedef struct {
    uv_poll_t poll;
    HttpClient *http_client;
    curl_socket_t socket;
} PolledSocket;

static void finish(HttpClient *http_client, HttpTransfer *transfer, const char *failure)
{
    HttpResponse response = {failure, .body = transfer->response ? transfer->response->str : NULL,
                             .transfer = transfer->easy};
    curl_off_t seconds = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &response.status);
    curl_easy_getinfo(transfer->easy, CURLINFO_RETRY_AFTER, &seconds);
    response.retry_after = CLAMP(seconds, 0, DAY / SECOND) * SECOND;

    g_queue_unlink(&http_client->active, &transfer->link);
    curl_multi_remove_handle(http_client->multi, transfer->easy);
    transfer->done(&response, transfer->data);
    curl_easy_cleanup(transfer->easy);
    curl_slist_free_all(transfer->headers);
    if (transfer->response)
        g_string_free(transfer->response, TRUE);
    g_free(transfer);
}

const char *http_response_header(const HttpResponse *response, const char *name)
{
    struct curl_header *header;
    return curl_easy_header(response->transfer, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK
               ? header->value
               : NULL;
}

static void drive(HttpClient *http_client, curl_socket_t socket, int events)
{
    int count;
    curl_multi_socket_action(http_client->multi, socket, events, &count);
    for (const CURLMsg *message; (message = curl_multi_info_read(http_client->multi, &count));) {
        char *transfer;
        CURLcode result = message->data.result;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        finish(http_client, (HttpTransfer *)transfer, result ? curl_easy_strerror(result) : NULL);
    }
}

static void on_ready(uv_poll_t *poll, int status, int events)
{
    const PolledSocket *socket = poll->data;
    int ready = (events & UV_READABLE ? CURL_CSELECT_IN : 0) |
                (events & UV_WRITABLE ? CURL_CSELECT_OUT : 0);
    drive(socket->http_client, socket->socket, status < 0 ? CURL_CSELECT_ERR : ready);
}

static void free_data(uv_handle_t *handle)
{
    g_free(handle->data);
}

static int watch_socket(CURL *easy G_GNUC_UNUSED, curl_socket_t fd, int wanted, void *data,
                        void *watched)
{
    HttpClient *http_client = data;
    PolledSocket *socket = watched;
    if (wanted == CURL_POLL_REMOVE) {
        if (socket)
            uv_close((uv_handle_t *)&socket->poll, free_data);
        return 0;
    }
    if (!socket) {
        socket = g_new(PolledSocket, 1);
        *socket = (PolledSocket){.poll.data = socket, .http_client = http_client, .socket = fd};
        uv_poll_init_socket(http_client->timer.loop, &socket->poll, fd);
        curl_multi_assign(http_client->multi, fd, socket);
    }
    uv_poll_start(&socket->poll,
                  (wanted & CURL_POLL_IN ? UV_READABLE : 0) |
                      (wanted & CURL_POLL_OUT ? UV_WRITABLE : 0),
                  on_ready);
    return 0;
}

static void on_timeout(uv_timer_t *timer)
{
    drive(timer->data, CURL_SOCKET_TIMEOUT, 0);
}

static int set_timeout(CURLM *multi G_GNUC_UNUSED, long milliseconds, void *data)
{
    HttpClient *http_client = data;
    if (milliseconds < 0)
        uv_timer_stop(&http_client->timer);
    else
        uv_timer_start(&http_client->timer, on_timeout, (uint64_t)milliseconds, 0);
    return 0;
}

HttpClient *http_client_new(uv_loop_t *loop)
{
    HttpClient *http_client = g_new0(HttpClient, 1);
    uv_timer_init(loop, &http_client->timer);
    http_client->timer.data = http_client;
    http_client->multi = curl_multi_init();
    curl_multi_setopt(http_client->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(http_client->multi, CURLMOPT_SOCKETDATA, http_client);
    curl_multi_setopt(http_client->multi, CURLMOPT_TIMERFUNCTION, set_timeout);
    curl_multi_setopt(http_client->multi, CURLMOPT_TIMERDATA, http_client);
    curl_multi_setopt(http_client->multi, CURLMOPT_MAXCONNECTS, (long)MAX_CACHED_CONNECTIONS);
    return http_client;
}

static size_t collect(const char *bytes, size_t size, size_t count, void *response)
{
    if (response &&
        g_string_append_len(response, bytes, (gssize)(size * count))->len > MAX_RESPONSE_SIZE)
        return 0;
    return size * count;
}

void http_client_send(HttpClient *http_client, const HttpClientRequest *request,
                      ResponseHandler *done, void *data)
{
    CURL *easy = curl_easy_init();
    HttpTransfer *transfer = g_new(HttpTransfer, 1);
    *transfer = (HttpTransfer){{.data = transfer},
                               easy,
                               curl_slist_append(NULL, "Expect:"),
                               request->keeps_body ? g_string_new(NULL) : NULL,
                               done,
                               data};
    FOR_EACH_NAME(header, request->headers)
        transfer->headers = curl_slist_append(transfer->headers, header);

    curl_easy_setopt(easy, CURLOPT_URL, request->url);
    if (url_is_loopback(request->url))
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "okayd");
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);
    if (request->body)
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body);
    curl_easy_setopt(easy, CURLOPT_USERNAME, request->username);
    curl_easy_setopt(easy, CURLOPT_PASSWORD, request->password);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer->response);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)TIMEOUT);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    /* Otherwise a timeout during a DNS look-up blocks the loop until the resolver returns. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
    /* When only the CA bundle is used, libcurl caches the parsed certificates between
     * connections. */
    curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    g_queue_push_tail_link(&http_client->active, &transfer->link);
    curl_multi_add_handle(http_client->multi, easy);
}

bool http_client_is_idle(const HttpClient *http_client)
{
    return !http_client->active.length;
}

void http_client_abort(HttpClient *http_client)
{
    while (http_client->active.head)
        finish(http_client, http_client->active.head->data, "the service is stopping");
}

void http_client_close(HttpClient *http_client)
{
    curl_multi_cleanup(http_client->multi);
    uv_close((uv_handle_t *)&http_client->timer, free_data);
}

const char *http_describe_failure(Arena *arena, const HttpResponse *response)
{
    return response->failure ? response->failure
                             : arena_printf(arena, "HTTP %ld", response->status);
}
