/* The card: what a person is shown of a request, on any channel. It is made from the request's
 * view, so it is masked as that is. Everything here lives in the card's arena. */
#pragma once

#include "model/message.h"
#include "render/lines.h"
#include "render/template.h"
#include "render/template_vars.h"

typedef struct {
    Lines subject; /* What is being decided: the question or hand-off, and the action. */
    Lines claims;  /* What the agent says about it. */
} CardLines;

/* `max` lines of each, at most. */
CardLines card_lines(Arena *arena, const Json *view, guint max);

/* An action's members, with what differs from `earlier` marked. */
void card_add_action(Lines *lines, int depth, const Json *action, const Json *earlier);

/* The request in a few words, such as "refund 120 USD". */
const char *card_summary(Arena *arena, const Json *view);

typedef struct {
    const Config *config;
    const Templates *templates;
    Caller viewer; /* CALLER_NOBODY in a message: masked values are only for those who are signed
                      in. */
    GTimeZone *zone;
    Instant now;
    DecisionVia via; /* How a decision would come back. */
    const char *link;
    bool is_page;   /* It has room for everything. */
    bool is_notice; /* It cannot take a decision. */
    bool is_reminder;
    bool is_superseded; /* It was for an earlier version. */
} CardContext;

typedef struct {
    Arena *arena;
    const Request *request;
    CardContext card_context;
    const Json *view;
    CardLines lines;
    Names masked;
    const Json *vars; /* For templates. */
} Card;

Card *card_new(Arena *arena, const Request *request, const CardContext *card_context);

/* A card's parts, for a list that needs no more of it. */
const Json *card_view(Arena *arena, const Request *request, const CardContext *card_context);
const Json *card_vars(Arena *arena, const Request *request, const Json *view,
                      const CardContext *card_context);

/* What a button or a tick stands for: "ID VERSION". */
const char *request_version_text(Arena *arena, const Request *request);
bool request_version_parse(const char *text, RequestId *id, int *version);

/* The words for a digest of `count` requests, of which these are the first few. */
enum { LISTED_IN_DIGEST = 10 };
const Json *card_digest_vars(Arena *arena, const Request *const *requests, int count,
                             const CardContext *card_context);

/* The zone in which a person reads the times of a request. `person` may be NULL. Borrowed. */
GTimeZone *card_zone(const Config *config, const Request *request, const Person *person);

/* One way to lay a card out. */
typedef struct {
    const Card *card;
    Lines subject;
    Lines claims;
    bool is_whole;
    EnumSet options; /* Those that may be offered beside this much of the action. */
    const Json *vars;
} Layout;

typedef struct {
    /* NULL if this layout is too large for the channel, unless it `must` be used. */
    const char *(*render)(const Layout *layout, bool must, void *data);
    void *data;
    size_t max_subject; /* In bytes of text. */
    size_t max_claims;
} CardFormat;

typedef struct {
    const char *text;
    ShownPart shown;
} Rendering;

/* The fullest layout that fits: everything; or the whole action without the extras; or as much of
 * the action as there is room for, and then nothing that approves. */
Rendering card_fit(const Card *card, const CardFormat *format);
