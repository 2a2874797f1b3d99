/* The JSON forms of a grant, and of the grant that a pending request offers. */
#pragma once

#include "render/view.h"

/* Writes the grant that `request` gave into an open object. */
void grant_view_put(GString *out, const Request *request, const ViewContext *view_context);

/* Writes `grant_offer` if the request offers a grant. */
void grant_view_put_offer(GString *out, const Config *config, const Request *request);

/* Writes one item of a list of grants: the grant, how often it was used, and the request's masked
 * action. */
void grant_view_put_listed(GString *out, const Request *request, int64_t uses,
                           const ViewContext *view_context);
