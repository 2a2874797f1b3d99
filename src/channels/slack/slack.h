/* Slack: its Web API, who is who, clicks and forms, and Socket Mode. */
#pragma once

#include "channels/internal.h"

typedef struct {
    const char *error; /* NULL on success. Slack's code, or what else went wrong. */
    DeliveryStatus delivery;
    bool refuses_content;
    Duration retry_after;
    const Json *json;
    const char *scopes; /* The token's. */
} SlackAnswer;

/* The answer is borrowed. */
typedef void SlackAnswered(const SlackAnswer *answer, void *data);

/* `arguments` are a JSON object or a form, and must last until `done` is called. */
void slack_call(Channels *channels, const Channel *slack, const char *method, const char *arguments,
                SlackAnswered *done, void *data);

/* `id` is NULL if it was not found, and `answer` then says why. It may be called before this
 * returns. */
typedef void SlackFound(const char *id, const SlackAnswer *answer, void *data);

/* A person's id: the one configured, else that of their email address. */
void slack_find(Channels *channels, const Channel *slack, const Person *person, SlackFound *done,
                void *data);

/* Acts on an interaction's payload, which it copies. */
void slack_interact(Channels *channels, const Json *payload, Acknowledge *done, void *data);

bool slack_signature_is_valid(const char *secret, const Callback *callback, Instant now);

SlackSocket *slack_socket_new(Channels *channels);

/* Keeps a connection up for this channel, which it copies what it needs from; or none for NULL. */
void slack_socket_use(SlackSocket *socket, const Channel *slack);
const char *slack_socket_trouble(const SlackSocket *socket);
bool slack_socket_is_idle(const SlackSocket *socket);
void slack_socket_close(SlackSocket *socket);
void slack_socket_free(SlackSocket *socket);

/* The person whom slack_find() lately found to have this id, or NULL. */
const Person *slack_recall(Channels *channels, const Config *config, const char *id);
