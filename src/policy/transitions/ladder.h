/* The arithmetic of a ladder: which step can be asked when, and for how long. Changes nothing.
 *
 * A step's people, here, are those who may decide there and have not said yes already. A step is
 * open when any of them is at work. */
#pragma once

#include "model/request.h"

typedef struct {
    int step;
    Instant starts_at; /* NEVER if no step can be asked before the deadline. */
} StepStart;

/* When a step is next open, from `at` on. NEVER if it has no people. */
Instant ladder_opens_at(const Config *config, const Request *request, int step, Instant at);

/* When one member of a step's group is next at work. NEVER if they have nothing to decide there. */
Instant ladder_person_opens_at(const Config *config, const Request *request, int step,
                               const Person *person, Instant at);

/* The ids of a step's people who are at work at `at`. */
Names ladder_people_at_work(Arena *arena, const Config *config, const Request *request, int step,
                            Instant at);

/* The ids of those who will be at work at any time from `at` until the request expires. */
Names ladder_people(Arena *arena, const Config *config, const Request *request, int step,
                    Instant at);

/* When `length` of a step's working hours, counted from `from`, will have passed. */
Instant ladder_after_working(const Config *config, const Request *request, int step, Instant from,
                             Duration length);

/* Who is asked when it would be `step`'s turn at `at`: that step, or a later one. */
StepStart ladder_next_step_start(const Config *config, const Request *request, int step,
                                 Instant at);

/* When a step that begins at `start` hands over. For the last under a deadline, the deadline. */
Instant ladder_step_end(const Config *config, const Request *request, int step, Instant start);

/* When the request expires if nobody answers, given its current step. */
Instant ladder_expiry(const Config *config, const Request *request);

/* When the policy alone would have ended it, whatever deadline its caller gave. */
Instant ladder_own_end(const Config *config, const Request *request);

/* When the current step is next reminded, no earlier than `now`; NEVER if it will not be. */
Instant ladder_next_reminder(const Config *config, const Request *request, Instant now);

/* The zone of a step's people. Borrowed. */
GTimeZone *ladder_zone(const Config *config, const Request *request, int step);
