/* After approval: the token's claims, redeeming it, and reports of what then happened. */
#pragma once

#include "core/step.h"

/* The claims of an approved request's token, as JSON. Caller frees. */
char *permit_claims(const Config *config, const Request *request);

/* Asks what permit_policy_stands() needs. */
void permit_ask(Facts *facts, const Config *config, const Request *request);

/* Whether the policy now in force asks for no more than the request has had. It judges again with
 * the history as of the first judgement, so that only a change of policy makes a difference. */
bool permit_policy_stands(const Step *step);

/* Whether a redeem would be refused because the people or the policy have changed. It is false if
 * the answer depends on other requests, which only a redeem looks up. */
bool permit_is_revoked(const Config *config, const Request *request, Instant now);

/* Whether the caller is the request's agent, or one that redeems for it. */
bool permit_caller_may_execute(const Step *step);

void permit_redeem(Step *step);
void permit_report_execution(Step *step);
void permit_report_incident(Step *step);
