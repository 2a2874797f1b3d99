/* The interface that each channel implements, in a folder of its own. model/channel_list.h lists
 * the providers. Every function is called on the event loop, except the ones that read settings. */
#pragma once

#include "engine/engine.h"
#include "net/http_client.h"
#include "net/http_request.h"
#include "render/template.h"
#include "settings/values.h"

/* The resources that a running provider uses. Each provider has its own context, which lasts as
 * long as the service runs. */
typedef struct {
    uv_loop_t *loop;
    HttpClient *http_client;
    const Templates *templates; /* A reload replaces them. */
    Engine *engine;             /* NULL until the service starts listening. */
    void *state;                /* What the provider's open() returned. */
} ChannelContext;

typedef struct Diagnostics Diagnostics;

/* Advice for `okayd doctor`, for any error that starts with `prefix`. */
typedef struct {
    const char *prefix;
    const char *advice;
} Remedy;

/* Only `type`, `configure`, `compose` and `send` are required. */
typedef struct {
    /* The provider's name, address kinds and rate limits. This must be the first member. */
    ChannelType type;

    /* Reads the provider's entry under `channels` into channel->settings. A provider with fixed
     * destinations also sets channel->limits. At this point `config` has only the top-level
     * settings. */
    void (*configure)(Channel *channel, Setting entry, const Config *config);
    /* Reads a person's or a group's address, if the provider has its own kind of address. */
    const char *(*read_address)(Setting setting);
    const char *address_label; /* For errors, such as "Slack id". */

    /* Returns the message as `okayd preview` shows it, and sets attempt->delivery_result.shown. */
    const char *(*compose)(const Templates *templates, SendAttempt *attempt, bool as_html);
    bool composes_json;
    /* The formats that can be previewed without being configured, if there are several. */
    Names preview_formats;
    /* Returns settings without secrets: a copy of `configured` or, if that is NULL, those of the
     * format with this index. */
    const void *(*preview_settings)(Arena *arena, const void *configured, int format);

    /* Makes one attempt, and calls attempt_finish(). The engine does the retrying. */
    void (*send)(ChannelContext *context, SendAttempt *attempt);

    /* The paths that the provider's service posts to. receive() checks the signature, and
     * responds. */
    Names paths;
    void (*receive)(ChannelContext *context, const char *path, HttpRequest *request);
    /* Starts, updates or stops the provider's polling or socket. `channel` is NULL to stop. */
    void (*listen)(ChannelContext *context, const Channel *channel);
    /* Why replies are not arriving, or NULL if there is no known problem. */
    const char *(*receive_error)(const ChannelContext *context);

    /* Checks the credentials and recipients, without sending a message. See diagnostics.h. */
    void (*diagnose)(Diagnostics *diagnostics);
    const Remedy *remedies; /* Ends with an empty entry. */

    /* The life cycle of the provider's state. channels.h describes the order of these calls. */
    void *(*open)(ChannelContext *context);
    void (*abort)(ChannelContext *context);
    bool (*is_idle)(const ChannelContext *context);
    void (*close)(ChannelContext *context);
    void (*free)(ChannelContext *context);
} ChannelProvider;
