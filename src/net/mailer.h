/* SMTP through libcurl, on threads of its own: libcurl blocks while it waits for the reply to a
 * message's data, even in a multi handle. Called on the loop. */
#pragma once

#include "net/transfers.h"

typedef struct Mailer Mailer;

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

Mailer *mailer_new(uv_loop_t *loop);

/* The answer's status is the server's last reply code. */
void mailer_send(Mailer *mailer, const Mail *mail, Answered *done, void *data);

/* Always, except to this machine when no certificate is named for it. */
bool mail_needs_tls(const Mail *mail);

/* Makes every send, now and later, fail within a second or so. */
void mailer_abort(Mailer *mailer);
bool mailer_is_idle(const Mailer *mailer);

/* It must be idle. The loop must run again to finish freeing. */
void mailer_close(Mailer *mailer);
