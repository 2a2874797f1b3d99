/* Loop guards: an agent's session is handed to a person when it passes a limit. */
#pragma once

#include "policy/transition.h"

/* Asks for the session of `facts->subject`, if its agent has limits. */
void session_facts_needed(Facts *facts, const Config *config);

/* Counts a new request. If the session is paused or ended, or this request passes a limit, it
 * rejects the request and returns false; in the last case the step's follow-up is the hand-off. */
bool session_admits(Transition *transition);

/* Keeps the session in step with a request that has begun or stopped waiting for people. */
void session_update(Transition *transition);

/* For EVENT_HAND_OFF: an ordinary takeover request, whose action is the one that was stopped. */
const Submission *session_describe_hand_off(const Transition *transition);

/* Whether this is a hand-off that has ended its session, which an entitled `person` may yet resume.
 * If a person ended it, only they may, so that a late tap does not overrule them. */
bool session_may_resume_late(const Request *request, const Person *person, Instant now);
