/* What a provider's diagnose() uses to call its service and report the results. */
#pragma once

#include "channels/provider.h"
#include "net/service_json.h"

typedef struct {
    const char *channel;
    const char *check;
    const char *problem; /* NULL if the check passed. */
    const char *remedy;
} Finding;

struct Diagnostics {
    Arena *arena;
    ChannelContext *context;
    const Config *config;
    const Channel *channel;
    const Remedy *remedies; /* May be NULL. */
    GArray *findings;

    /* The result of the last call to the service. */
    bool is_finished;
    const char *problem;
    ServiceJson *response;
};

/* Records one check. If `remedy` is NULL, the provider's remedies supply one. */
void diagnostics_add(Diagnostics *diagnostics, const char *check, const char *problem,
                     const char *remedy);

/* Runs the loop until diagnostics_finish_call() is called, and returns that call's `problem`. */
const char *diagnostics_wait(Diagnostics *diagnostics);
/* Copies the problem and the JSON response. Either may be NULL. */
void diagnostics_finish_call(Diagnostics *diagnostics, const char *problem, const char *response);
