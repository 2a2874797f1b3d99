/* libokayd: a blocking client for okayd's HTTP API.
 *
 *     okayd_client *client = okayd_client_new(getenv("OKAYD_URL"), getenv("OKAYD_KEY"));
 *     okayd_reply *asked = okayd_submit(client, "{\"action\": {\"type\": \"deploy\"}}");
 *     if (asked->error)
 *         return 2;
 *     okayd_reply *final = okayd_wait(client, asked->id, OKAYD_FOREVER);
 *     if (!final->token)
 *         return 1;
 *     okayd_reply *permit = okayd_redeem(client, final->token, final->action);
 *     if (!permit->error)
 *         run(permit->action);
 *
 * Calls ride out a restart of the service: one that cannot reach it, or gets 502, 503 or 504, is
 * tried again, and a repeat never makes a second request or spends a token twice.
 *
 * A client is for one thread at a time. Text is UTF-8. No call returns NULL; free each reply. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define OKAYD_VERSION "0.1.0"
#define OKAYD_DEFAULT_URL "http://127.0.0.1:8470"
#define OKAYD_FOREVER (-1.0)

typedef struct okayd_client okayd_client;

/* The texts belong to the reply. Each is NULL if the answer did not have it. */
typedef struct okayd_reply {
    /* NULL on success. Else the problem's `code`, or "unreachable", "interrupted", "bad_answer" or
     * "bad_argument".
     */
    const char *error;
    const char *message; /* The view's `message`, or what went wrong. */
    long http_status;    /* 0 if there was no answer. */
    const char *json;    /* The whole answer. */

    const char *id;
    const char *status;
    int version;
    const char *action; /* JSON. After `modified`, it is the changed one. */
    const char *token;
} okayd_reply;

/* `url` may be NULL for OKAYD_DEFAULT_URL. `key` is an agent's or a person's. */
okayd_client *okayd_client_new(const char *url, const char *key);
void okayd_client_free(okayd_client *client);

/* For how many seconds a call is tried again. 30 unless set. */
void okayd_set_patience(okayd_client *client, double seconds);

/* Shows progress. `observer` borrows each pending view that okayd_wait() sees, and the first
 * failure of each outage. */
typedef void okayd_observer(const okayd_reply *reply, void *data);
void okayd_observe(okayd_client *client, okayd_observer *observer, void *data);

/* `should_stop` is asked about once a second during every call. When it says so, the call fails
 * with "interrupted", and may or may not have reached the service. NULL removes it. */
void okayd_set_interrupt(okayd_client *client, int (*should_stop)(void *data), void *data);

/* Submits a request, and returns its view without waiting. One without a `request_id` gets a random
 * one. */
okayd_reply *okayd_submit(okayd_client *client, const char *request_json);

/* The view once its status is final, or when `seconds` are over. With 0, it only reads. Once it has
 * seen the request, it outlasts any outage that ends before the request's deadline. */
okayd_reply *okayd_wait(okayd_client *client, const char *id, double seconds);

/* One page, in `json`. `query` is encoded already, such as "status=pending&limit=100"; or NULL. */
okayd_reply *okayd_list(okayd_client *client, const char *query);

/* `decision_json` is {decision, version, comment?, changes?, answer?}. If the first answer was
 * lost, the repeat fails with "closed", and its message says who decided. */
okayd_reply *okayd_decide(okayd_client *client, const char *id, const char *decision_json);

/* `comment` may be NULL. */
okayd_reply *okayd_cancel(okayd_client *client, const char *id, const char *comment);

/* Spends the token on the action that is about to run. Run it only if `error` is NULL. */
okayd_reply *okayd_redeem(okayd_client *client, const char *token, const char *action_json);

/* `report_json` is {status, result?, side_effects?}. */
okayd_reply *okayd_report_execution(okayd_client *client, const char *id, const char *report_json);

/* With a person's key: an approved action went wrong. */
okayd_reply *okayd_report_incident(okayd_client *client, const char *id, const char *comment);

void okayd_reply_free(okayd_reply *reply);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif
