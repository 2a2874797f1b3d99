/* Tells from a request's columns whether a caller may see it, so that the rest need not be loaded.
 * It agrees with people_may_see(). */
#pragma once

#include "core/config.h"

typedef struct {
    bool sees_all;
    const char *agent; /* Set if the caller is one. */
    Names groups;      /* As in `audience`: each between commas. */
    Names owned;       /* The agents whose owner they are. */
} Sight;

extern const Sight sight_of_all;

Sight sight_of(Arena *arena, const Config *config, Caller caller);
bool sight_covers(const Sight *sight, const char *agent, const char *audience);
