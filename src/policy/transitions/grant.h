/* Grants: a person approves a request, and also more of the same for a limited time. */
#pragma once

#include "policy/transition.h"

/* Adds the query for the grants that could cover `facts->subject`. */
void grant_facts_needed(Facts *facts);

/* Refuses the decision and returns false if it asks for a grant that is not offered. */
bool grant_check_decision(Transition *transition);

/* Gives the grant that the decision asks for, if any. The request must have just been approved. */
void grant_give(Transition *transition);

/* Approves the new request and returns true if a grant covers it. */
bool grant_approve(Transition *transition);

/* Ends the request's grant if it is still active. `cause` is recorded in the audit log. */
void grant_end(Transition *transition, const char *cause);

void grant_revoke(Transition *transition);

/* Ends the grant if its giver may no longer decide, or if its rule has changed. */
void grant_review(Transition *transition);

/* Ends the grant that the request gave or that covered it. */
void grant_end_for_incident(Transition *transition);
