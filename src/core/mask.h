/* Writes a request's values with what one viewer may not see replaced by "[masked]".
 *
 * A request's own agent sees everything. For anyone else a path is masked if the request's terms or
 * its action's present policy mask it and they are in none of its groups; and so is a text or
 * number under a name such as `password`. CALLER_NOBODY, a shared destination, is in no group. */
#pragma once

#include "core/request.h"

typedef struct {
    bool sees_all;
    bool is_echo; /* For text that may repeat the action in any shape: a mask's last name hides it
                     anywhere. */
    GPtrArray *paths;  /* The masks that apply to this viewer. */
    GArray *trail;     /* Where the walk is. */
    GPtrArray *hidden; /* The paths masked so far; the first hundred. */
} Masker;

Masker masker_for(const Config *config, const Request *request, Caller viewer);
void masker_clear(Masker *masker);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Masker, masker_clear)

/* As json_put(), for the value that is, or would be, at `path` in the request. */
void masker_put(Masker *masker, GString *out, const char *key, const char *path, const Json *value);

/* Whether `object.member` is masked from anyone. */
bool masks_cover(const Handling *handling, const char *object, const char *member);
