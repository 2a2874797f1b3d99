/* Something to say, and where. Its words are made when it is sent, from the request as it then is.
 */
#pragma once

#include "model/request.h"

/* A destination is written as a webhook's name, as "email:PERSON" (likewise slack and sms), or as
 * "slack::GROUP" for a group's Slack channel. Addresses are looked up when it is sent. */
typedef struct {
    const Channel *channel; /* Each is NULL if it is not, or is no longer, configured. */
    const Person *person;
    const Group *group;
    const char *person_id; /* Inside the text. Set even if they have been removed. */
} Destination;

Destination destination_read(const Config *config, const char *text);
/* The generation in which it got its present address; 0 for a webhook. */
int64_t destination_generation(const Config *config, const char *text);
const char *destination_of_person(Arena *arena, const Channel *channel, const char *person_id);
const char *destination_of_group(Arena *arena, const Channel *channel, const Group *group);

typedef enum {
    PURPOSE_CARD,    /* Shows the request. Where it has been shown before, it is a reminder. */
    PURPOSE_UPDATE,  /* Tells whoever had a card how it stands now. */
    PURPOSE_NOTE,    /* Just its `text`, about no request. */
    PURPOSE_SIGN_IN, /* Its `text` is a ticket, from which a link and a code are made. */
} Purpose;
extern const char *const purpose_names[];

typedef struct {
    RequestId request;
    const char *destination;
    int64_t cause; /* The audit entry that it follows from; inside a step, that entry's index. */
    Purpose purpose;
    Status status; /* What it announces. */
    int version;
    int step; /* PURPOSE_CARD: the step whose people it is for. */
    Urgency urgency;
    Instant created_at;
    int attempts;
    const char *text;
} Message;

typedef enum { DELIVERY_DONE, DELIVERY_RETRY, DELIVERY_FAILED, DELIVERY_DROPPED } DeliveryStatus;

/* How much of the action a message showed. Only beside the whole of it may a person approve. */
typedef enum { SHOWN_NONE, SHOWN_DIGEST, SHOWN_SHORTENED, SHOWN_WHOLE } ShownPart;
extern const char *const shown_part_names[];

/* A message that has failed for this long counts as not getting through, though it is still tried.
 */
#define DELIVERY_TIMEOUT MINUTE

/* How one try at a message ended. */
typedef struct {
    DeliveryStatus delivery;
    const char *detail;   /* Why it failed. */
    Duration retry_after; /* How long the destination asked to be left alone. */
    ShownPart shown;
    Names masked; /* The paths that it did not show. */
} DeliveryResult;
