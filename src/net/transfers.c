#include "net/transfers.h"

#include "base/text.h"
#include "base/url.h"

#include <curl/curl.h>

#define TIMEOUT (15 * SECOND)
enum { CONNECTIONS_KEPT = 256, LARGEST_ANSWER = 4 * 1024 * 1024 };

struct Transfers {
    uv_timer_t timer;
    CURLM *multi;
    GQueue active;
};

typedef struct {
    GList link;
    CURL *easy;
    struct curl_slist *headers;
    GString *answer; /* NULL if it is thrown away. */
    Answered *done;
    void *data;
} Transfer;

typedef struct {
    uv_poll_t poll;
    Transfers *transfers;
    curl_socket_t socket;
} Socket;

static void finish(Transfers *transfers, Transfer *transfer, const char *failure)
{
    Answer answer = {failure, .body = transfer->answer ? transfer->answer->str : NULL,
                     .transfer = transfer->easy};
    curl_off_t seconds = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &answer.status);
    curl_easy_getinfo(transfer->easy, CURLINFO_RETRY_AFTER, &seconds);
    answer.retry_after = CLAMP(seconds, 0, DAY / SECOND) * SECOND;

    g_queue_unlink(&transfers->active, &transfer->link);
    curl_multi_remove_handle(transfers->multi, transfer->easy);
    transfer->done(&answer, transfer->data);
    curl_easy_cleanup(transfer->easy);
    curl_slist_free_all(transfer->headers);
    if (transfer->answer)
        g_string_free(transfer->answer, TRUE);
    g_free(transfer);
}

const char *answer_header(const Answer *answer, const char *name)
{
    struct curl_header *header;
    return curl_easy_header(answer->transfer, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK
               ? header->value
               : NULL;
}

static void drive(Transfers *transfers, curl_socket_t socket, int events)
{
    int count;
    curl_multi_socket_action(transfers->multi, socket, events, &count);
    for (const CURLMsg *message; (message = curl_multi_info_read(transfers->multi, &count));) {
        char *transfer;
        CURLcode result = message->data.result;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        finish(transfers, (Transfer *)transfer, result ? curl_easy_strerror(result) : NULL);
    }
}

static void on_ready(uv_poll_t *poll, int status, int events)
{
    const Socket *socket = poll->data;
    int ready = (events & UV_READABLE ? CURL_CSELECT_IN : 0) |
                (events & UV_WRITABLE ? CURL_CSELECT_OUT : 0);
    drive(socket->transfers, socket->socket, status < 0 ? CURL_CSELECT_ERR : ready);
}

static void free_data(uv_handle_t *handle)
{
    g_free(handle->data);
}

static int watch_socket(CURL *easy G_GNUC_UNUSED, curl_socket_t fd, int wanted, void *data,
                        void *watched)
{
    Transfers *transfers = data;
    Socket *socket = watched;
    if (wanted == CURL_POLL_REMOVE) {
        if (socket)
            uv_close((uv_handle_t *)&socket->poll, free_data);
        return 0;
    }
    if (!socket) {
        socket = g_new(Socket, 1);
        *socket = (Socket){.poll.data = socket, .transfers = transfers, .socket = fd};
        uv_poll_init_socket(transfers->timer.loop, &socket->poll, fd);
        curl_multi_assign(transfers->multi, fd, socket);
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
    Transfers *transfers = data;
    if (milliseconds < 0)
        uv_timer_stop(&transfers->timer);
    else
        uv_timer_start(&transfers->timer, on_timeout, (uint64_t)milliseconds, 0);
    return 0;
}

Transfers *transfers_new(uv_loop_t *loop)
{
    Transfers *transfers = g_new0(Transfers, 1);
    uv_timer_init(loop, &transfers->timer);
    transfers->timer.data = transfers;
    transfers->multi = curl_multi_init();
    curl_multi_setopt(transfers->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(transfers->multi, CURLMOPT_SOCKETDATA, transfers);
    curl_multi_setopt(transfers->multi, CURLMOPT_TIMERFUNCTION, set_timeout);
    curl_multi_setopt(transfers->multi, CURLMOPT_TIMERDATA, transfers);
    curl_multi_setopt(transfers->multi, CURLMOPT_MAXCONNECTS, (long)CONNECTIONS_KEPT);
    return transfers;
}

static size_t collect(const char *bytes, size_t size, size_t count, void *answer)
{
    if (answer && g_string_append_len(answer, bytes, (gssize)(size * count))->len > LARGEST_ANSWER)
        return 0;
    return size * count;
}

void transfers_start(Transfers *transfers, const Fetch *fetch, Answered *done, void *data)
{
    CURL *easy = curl_easy_init();
    Transfer *transfer = g_new(Transfer, 1);
    *transfer = (Transfer){{.data = transfer},
                           easy,
                           curl_slist_append(NULL, "Expect:"),
                           fetch->keeps_body ? g_string_new(NULL) : NULL,
                           done,
                           data};
    FOR_EACH_NAME(header, fetch->headers)
        transfer->headers = curl_slist_append(transfer->headers, header);

    curl_easy_setopt(easy, CURLOPT_URL, fetch->url);
    if (url_is_loopback(fetch->url))
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "okayd");
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);
    if (fetch->body)
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, fetch->body);
    curl_easy_setopt(easy, CURLOPT_USERNAME, fetch->username);
    curl_easy_setopt(easy, CURLOPT_PASSWORD, fetch->password);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer->answer);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)TIMEOUT);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    /* Otherwise a timeout during a DNS look-up blocks the loop until the resolver returns. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
    /* With the bundle alone, curl keeps the parsed certificates between connections. */
    curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    g_queue_push_tail_link(&transfers->active, &transfer->link);
    curl_multi_add_handle(transfers->multi, easy);
}

bool transfers_is_idle(const Transfers *transfers)
{
    return !transfers->active.length;
}

void transfers_abort(Transfers *transfers)
{
    while (transfers->active.head)
        finish(transfers, transfers->active.head->data, "the service is stopping");
}

void transfers_close(Transfers *transfers)
{
    curl_multi_cleanup(transfers->multi);
    uv_close((uv_handle_t *)&transfers->timer, free_data);
}
