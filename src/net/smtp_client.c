#include "net/smtp_client.h"

#include "net/thread_pool.h"
#include "util/url.h"

#include <curl/curl.h>
#include <string.h>

#define TIMEOUT (45 * SECOND)
#define CONNECT_TIMEOUT (15 * SECOND)
enum { CONNECTIONS = 4 };

struct SmtpClient {
    uv_loop_t *loop;
    ThreadPool *workers; /* Started by the first mail. */
    int is_aborted;
};

typedef struct {
    SmtpClient *smtp;
    Mail mail;
    size_t sent;
    HttpResponse answer;
    ResponseHandler *done;
    void *data;
} SmtpSend;

bool mail_needs_tls(const Mail *mail)
{
    return mail->ca_file || !url_is_loopback(mail->url);
}

static size_t read_message(char *bytes, size_t size, size_t count, void *data)
{
    SmtpSend *sending = data;
    size_t length = MIN(size * count, sending->mail.message->len - sending->sent);
    memcpy(bytes, sending->mail.message->str + sending->sent, length);
    sending->sent += length;
    return length;
}

static int check_abort(void *smtp, curl_off_t a G_GNUC_UNUSED, curl_off_t b G_GNUC_UNUSED,
                       curl_off_t c G_GNUC_UNUSED, curl_off_t d G_GNUC_UNUSED)
{
    return g_atomic_int_get(&((SmtpClient *)smtp)->is_aborted);
}

static void set_connection(CURL *curl, const SmtpSend *sending)
{
    const Mail *mail = &sending->mail;
    curl_easy_setopt(curl, CURLOPT_URL, mail->url);
    if (url_is_loopback(mail->url))
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_USE_SSL,
                     (long)(mail_needs_tls(mail) ? CURLUSESSL_ALL : CURLUSESSL_NONE));
    if (mail->ca_file)
        curl_easy_setopt(curl, CURLOPT_CAINFO, mail->ca_file);
    curl_easy_setopt(curl, CURLOPT_USERNAME, mail->username);
    curl_easy_setopt(curl, CURLOPT_PASSWORD, mail->password);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)TIMEOUT);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, check_abort);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, sending->smtp);
}

static void send_mail(void *job)
{
    SmtpSend *sending = job;
    const Mail *mail = &sending->mail;
    struct curl_slist *recipients = mail->message ? curl_slist_append(NULL, mail->to) : NULL;
    CURL *curl = curl_easy_init();
    set_connection(curl, sending);
    if (mail->message) {
        curl_easy_setopt(curl, CURLOPT_MAIL_FROM, mail->from);
        curl_easy_setopt(curl, CURLOPT_MAIL_RCPT, recipients);
        curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(curl, CURLOPT_READFUNCTION, read_message);
        curl_easy_setopt(curl, CURLOPT_READDATA, sending);
    } else {
        curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, "NOOP");
        curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
    }
    CURLcode result = curl_easy_perform(curl);
    sending->answer.failure = result ? curl_easy_strerror(result) : NULL;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &sending->answer.status);
    curl_easy_cleanup(curl);
    curl_slist_free_all(recipients);
}

static void finish_mail(void *job)
{
    g_autofree SmtpSend *sending = job;
    sending->done(&sending->answer, sending->data);
}

SmtpClient *smtp_new(uv_loop_t *loop)
{
    return g_memdup2(&(SmtpClient){.loop = loop}, sizeof(SmtpClient));
}

void smtp_send(SmtpClient *smtp, const Mail *mail, ResponseHandler *done, void *data)
{
    if (!smtp->workers)
        smtp->workers = thread_pool_new(smtp->loop, CONNECTIONS, send_mail, finish_mail);
    thread_pool_push(smtp->workers, g_memdup2(&(SmtpSend){smtp, *mail, .done = done, .data = data},
                                              sizeof(SmtpSend)));
}

void smtp_abort(SmtpClient *smtp)
{
    g_atomic_int_set(&smtp->is_aborted, 1);
}

bool smtp_is_idle(const SmtpClient *smtp)
{
    return !smtp->workers || !thread_pool_load(smtp->workers);
}

void smtp_close(SmtpClient *smtp)
{
    g_clear_pointer(&smtp->workers, thread_pool_close);
    g_free(smtp);
}
