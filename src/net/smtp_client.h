/* SMTP through libcurl, on threads of its own: libcurl blocks while it waits for the reply to a
 * message's data, even in a multi handle. Called on the loop. */
#pragma once

#include "net/http_client.h"

typedef struct SmtpClient SmtpClient;

/* Its texts must last until it is done. */
typedef struct {
    const char *url;
    const char *username; /* NULL for none, as are `password` and `ca_file`. */
    const char *password;
    const char *ca_file;
    const char *from;
    const char *to;
    const GString *message; /* NULL to only connect and sign in. */
} Mail;

SmtpClient *smtp_new(uv_loop_t *loop);

/* The answer's status is the server's last reply code. */
void smtp_send(SmtpClient *smtp, const Mail *mail, ResponseHandler *done, void *data);

/* Always, except to this machine when no certificate is named for it. */
bool mail_needs_tls(const Mail *mail);

/* Makes every send, now and later, fail within a second or so. */
void smtp_abort(SmtpClient *smtp);
bool smtp_is_idle(const SmtpClient *smtp);

/* It must be idle. The loop must run again to finish freeing. */
void smtp_close(SmtpClient *smtp);
