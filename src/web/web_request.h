/* A request for a web page. It is read for on a reader's thread, who is visiting included; may then
 * run commands; and ends in a page or a redirect. All of it lives in its exchange's arena. */
#pragma once

#include "db/db.h"
#include "render/card.h"
#include "web/pages.h"

#define SIGN_IN_COOKIE "okayd"

typedef struct WebRequest WebRequest;

/* On a reader's thread. It may end the visit, with one of the three below. */
typedef void WebRead(WebRequest *web, Db *db);

/* On the loop, if the visit has not ended. It must call web_send(), now or later. */
typedef void WebAction(WebRequest *web);

struct WebRequest {
    RouteCall *call;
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

    WebRead *read;
    WebAction *act;
    WebAction *before_sending; /* On the loop. May be NULL. */
    void *data;                /* The page's own. */

    unsigned status; /* Set once it has ended. */
    const char *html;
    const char *location;
};

/* Refuses a form, or a socket, from another origin. `act` may be NULL if `read` always ends the
 * visit. */
void web_request_start(RouteCall *call, WebRead *read, WebAction *act);

/* A field of the form or the query; NULL if it is absent or empty. */
const char *web_field(const WebRequest *web, const char *name);

/* CALLER_NOBODY unless they are signed in. */
Caller web_caller(const WebRequest *web);
/* Their cookie if they are signed in by one. Else a link or a proxy has vouched for them. */
Credential web_credential(const WebRequest *web);

/* The card for a page. */
Card *web_card(const WebRequest *web, const Request *request, DecisionVia via);

/* Part of a page. `vars` and `rendered_vars` may be NULL. */
const char *web_render(const WebRequest *web, const char *template, const Json *vars,
                       const RenderedVariable *rendered_vars);

/* These end the visit. */
void web_page(WebRequest *web, unsigned status, const char *template, const Json *vars,
              const RenderedVariable *rendered_vars);
void web_redirect(WebRequest *web,
                  const char *path); /* From the public URL on, without its first slash. */

/* A page that says what happened and what to do: the phrases `NAME_title` and `NAME`. */
void web_show_message(WebRequest *web, unsigned status, const char *name, const char *problem);

/* The page for a command that failed, with a way back to `path`. */
void web_show_error(WebRequest *web, const GError *error, const char *path);

/* The form to sign in with. Afterwards they go to the request `id`, or to the inbox for 0. */
void web_ask_sign_in(WebRequest *web, RequestId id);

/* On the loop. An empty `value` removes the cookie. */
void web_set_cookie(WebRequest *web, const char *name, const char *value, Duration lifetime);
void web_send(WebRequest *web);

/* Puts on record that `reader` was shown the card. Only on the loop, as in `before_sending`. */
void web_record_opened(const WebRequest *web, const Card *card, Caller reader);
