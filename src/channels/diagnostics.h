/* Tries each channel's credentials, scopes and people against its service: for `okayd doctor`.
 * These run the loop until they are done. */
#pragma once

#include "channels/channels.h"

typedef struct {
    const char *channel;
    const char *check;
    const char *problem; /* NULL if it passed. */
    const char *remedy;
} Finding;

/* An array of Finding, on the arena. Sends nothing to anyone. */
GArray *diagnostics_run(Arena *arena, Channels *channels, const Config *config);

/* Sends the attempt, which it frees, and adds how that went. */
void diagnostics_send(Arena *arena, Channels *channels, SendAttempt *attempt, GArray *findings);
