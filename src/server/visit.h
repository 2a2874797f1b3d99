/* A request for a web page. It is read for on a reader's thread, who is visiting included; may then
 * run commands; and ends in a page or a redirect. All of it lives in its exchange's arena. */
#pragma once

#include "cards/card.h"
#include "server/call.h"
#include "store/db.h"

#define SIGN_IN_COOKIE "okayd"

typedef struct Visit Visit;

/* On a reader's thread. It may end the visit, with one of the three below. */
typedef void VisitRead(Visit *visit, Db *db);

/* On the loop, if the visit has not ended. It must call visit_send(), now or later. */
typedef void VisitAct(Visit *visit);

struct Visit {
    Call *call;
    Arena *arena;
    const Config *config;
    const Templates *templates;
    const Keyring *keyring;
    Instant now;
    bool is_post;
    Instant steady_now; /* See store/clock.h. */
    Names fields;       /* The form's, or else the query's. */

    const Person *person; /* Signed in; or NULL. */
    bool has_cookie;      /* The call's `key` is then its digest. */
    Instant signed_in_until;

    VisitRead *read;
    VisitAct *act;
    VisitAct *before_sending; /* On the loop. May be NULL. */
    void *data;               /* The page's own. */

    unsigned status; /* Set once it has ended. */
    const char *html;
    const char *location;
};

/* Refuses a form, or a socket, from another origin. `act` may be NULL if `read` always ends the
 * visit. */
void visit_start(Call *call, VisitRead *read, VisitAct *act);

/* A field of the form or the query; NULL if it is absent or empty. */
const char *visit_field(const Visit *visit, const char *name);

/* CALLER_NOBODY unless they are signed in. */
Caller visit_caller(const Visit *visit);
/* Their cookie if they are signed in by one. Else a link or a proxy has vouched for them. */
Credential visit_credential(const Visit *visit);

/* The card for a page. */
Card *visit_card(const Visit *visit, const Request *request, Way way);

/* Part of a page. `words` and `slots` may be NULL. */
const char *visit_render(const Visit *visit, const char *template, const Json *words,
                         const Slot *slots);

/* These end the visit. */
void visit_page(Visit *visit, unsigned status, const char *template, const Json *words,
                const Slot *slots);
void visit_redirect(Visit *visit,
                    const char *path); /* From the public URL on, without its first slash. */

/* A page that says what happened and what to do: the phrases `NAME_title` and `NAME`. */
void visit_explain(Visit *visit, unsigned status, const char *name, const char *problem);

/* The page for a command that failed, with a way back to `path`. */
void visit_refuse(Visit *visit, const GError *error, const char *path);

/* The form to sign in with. Afterwards they go to the request `id`, or to the inbox for 0. */
void visit_ask_sign_in(Visit *visit, RequestId id);

/* On the loop. An empty `value` removes the cookie. */
void visit_set_cookie(Visit *visit, const char *name, const char *value, Duration lifetime);
void visit_send(Visit *visit);

/* Puts on record that `reader` was shown the card. Only on the loop, as in `before_sending`. */
void visit_note_opening(const Visit *visit, const Card *card, Caller reader);
