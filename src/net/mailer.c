#include "net/mailer.h"

#include "base/url.h"
#include "net/workers.h"

#include <curl/curl.h>
#include <string.h>

#define TIMEOUT (45 * SECOND)
#define CONNECT_TIMEOUT (15 * SECOND)
enum { CONNECTIONS = 4 };

struct Mailer {
    uv_loop_t *loop;
    Workers *workers; /* Started by the first mail. */
    int is_aborted;
};

typedef struct {
    Mailer *mailer;
    Mail mail;
    size_t sent;
    Answer answer;
    Answered *done;
    void *data;
} Sending;

bool mail_needs_tls(const Mail *mail)
{
    return mail->ca_file || !url_is_loopback(mail->url);
}

static size_t read_message(char *bytes, size_t size, size_t count, void *data)
{
    Sending *sending = data;
    size_t length = MIN(size * count, sending->mail.message->len - sending->sent);
    memcpy(bytes, sending->mail.message->str + sending->sent, length);
    sending->sent += length;
    return length;
}

static int check_abort(void *mailer, curl_off_t a G_GNUC_UNUSED, curl_off_t b G_GNUC_UNUSED,
                       curl_off_t c G_GNUC_UNUSED, curl_off_t d G_GNUC_UNUSED)
{
    return g_atomic_int_get(&((Mailer *)mailer)->is_aborted);
}

static void set_connection(CURL *curl, const Sending *sending)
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
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, sending->mailer);
}

static void send_mail(void *job)
{
    Sending *sending = job;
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
    g_autofree Sending *sending = job;
    sending->done(&sending->answer, sending->data);
}

Mailer *mailer_new(uv_loop_t *loop)
{
    return g_memdup2(&(Mailer){.loop = loop}, sizeof(Mailer));
}

void mailer_send(Mailer *mailer, const Mail *mail, Answered *done, void *data)
{
    if (!mailer->workers)
        mailer->workers = workers_new(mailer->loop, CONNECTIONS, send_mail, finish_mail);
    workers_push(mailer->workers,
                 g_memdup2(&(Sending){mailer, *mail, .done = done, .data = data}, sizeof(Sending)));
}

void mailer_abort(Mailer *mailer)
{
    g_atomic_int_set(&mailer->is_aborted, 1);
}

bool mailer_is_idle(const Mailer *mailer)
{
    return !mailer->workers || !workers_load(mailer->workers);
}

void mailer_close(Mailer *mailer)
{
    g_clear_pointer(&mailer->workers, workers_close);
    g_free(mailer);
}
