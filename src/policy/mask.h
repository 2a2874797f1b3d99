/* Writes a request's values with what one viewer may not see replaced by "[masked]".
 *
 * A request's own agent sees everything. For anyone else a path is masked if they are in none of
 * its groups, whether the mask is in the request's terms, was added by a later configuration, or is
 * in its action's present policy. So is a string or number under a name such as `password`.
 * CALLER_NOBODY, a shared destination, is in no group. */
#pragma once

#include "model/request.h"

typedef struct {
    bool sees_all;
    /* For values that may repeat the action in any shape: a mask's last name hides it anywhere. */
    bool is_echo;
    GPtrArray *paths;   /* The masks that apply to this viewer. */
    GArray *trail;      /* The path of the value that is being written. */
    GPtrArray *matches; /* A stack: for each part of the trail, what is left of each mask. */
    GPtrArray *hidden;  /* The paths of the first hundred values that were masked. */
    size_t hidden_count;
} Masker;

Masker masker_for(const Config *config, const Request *request, Caller caller);
/* Hides all that these terms mask from anyone, which is what the store seals. */
Masker masker_for_storage(const ApprovalSettings *settings);
void masker_clear(Masker *masker);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Masker, masker_clear)

/* As json_put(), for the value that is, or would be, at `path` in the request. */
void masker_put(Masker *masker, GString *out, const char *key, const char *path, const Json *value);

/* The same for the payload of an audit entry. With `hides_digests`, the hashes of the request are
 * left out too. `out` may be NULL, to learn only `hidden_count`. */
void masker_put_payload(Masker *masker, GString *out, const char *key, const Json *payload,
                        bool hides_digests);

/* Whether any of the value would be masked. */
bool masker_hides(Masker *masker, const char *path, const Json *value);
/* Whether any value of this version of the request, or of an earlier one, would be. */
bool masker_hides_part_of(Masker *masker, const Request *request);

/* Whether the value at `path` is masked from anyone. */
bool masks_cover(const ApprovalSettings *settings, const char *path);
