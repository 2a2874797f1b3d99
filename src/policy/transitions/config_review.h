/* Brings a pending request into line with a configuration that has changed since it last moved. */
#pragma once

#include "policy/transition.h"

bool review_is_due(const Config *config, const Request *request);

/* Drops the votes of identities that have ended, routes the request again if the policy now demands
 * more or its ladder no longer works, and sends the card to whoever has become entitled. */
void review_apply(Transition *transition);
