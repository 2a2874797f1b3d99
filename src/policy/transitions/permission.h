/* After approval: the token's claims, redeeming it, and reports of what then happened. */
#pragma once

#include "policy/transition.h"

/* The claims of an approved request's token, as JSON. Caller frees. */
char *permission_claims(const Config *config, const Request *request);

/* Asks what permission_policy_still_allows() needs. */
void permission_facts_needed(Facts *facts, const Config *config, const Request *request);

/* Whether the policy now in force asks for no more than the request has had. It judges again with
 * the history as of the first judgement, so that only a change of policy makes a difference. */
bool permission_policy_still_allows(const Transition *transition);

/* Whether a redeem would be refused because the people or the policy have changed. It is false if
 * the answer depends on other requests, which only a redeem looks up. */
bool permission_is_revoked(const Config *config, const Request *request, Instant now);

/* Whether the caller is the request's agent, or one that redeems for it. */
bool permission_caller_may_execute(const Transition *transition);

void permission_redeem(Transition *transition);
void permission_report_execution(Transition *transition);
void permission_report_incident(Transition *transition);
