/* Who may see a request, and who may decide it. These rules are written only here. A request keeps
 * its ladder, but membership comes from the directory in force, so a change applies at once. */
#pragma once

#include "model/request.h"

/* The `owner` group differs for each agent. A group that has been removed has no members. */
const Group *access_group(const Config *config, const char *group, const char *agent);

bool access_is_member(const Config *config, const char *group, const char *agent, const char *id);

/* An agent sees its own requests, an auditor sees all, and anyone else those whose ladder has one
 * of their groups. The second form is for a request of which only the columns have been read. */
bool access_may_see(const Config *config, const Request *request, Caller caller);
bool access_may_see_groups(const Config *config, const char *agent, Names groups, Caller caller);
bool access_sees_all(const Config *config, Caller caller);

/* Whether a member of a step's group may decide there. The person on whose behalf it is asked may
 * not. Nor may the agent's owner, unless the step is for the owner. */
bool access_may_act(const Config *config, const Request *request, const LadderStep *step,
                    const Person *member);

bool access_decides_at(const Config *config, const Request *request, int step,
                       const Person *person);

/* Whether they may decide at some step that has not been skipped. `person` may be NULL. */
bool access_is_entitled(const Config *config, const Request *request, const Person *person);

/* Someone who wants to decide, and how they have proved who they are. */
typedef struct {
    const Person *person; /* NULL for a stranger. */
    bool is_anyone;       /* For a card that several people see: skips the checks on the person. */
    DecisionVia via;
    bool is_signed_in;
    bool is_in_batch;
    bool saw_part; /* They were not shown the whole action. */
} Decider;

/* In the order in which they are checked. */
typedef enum {
    DENIAL_NONE,
    DENIAL_NOT_ENTITLED,
    DENIAL_CLOSED,
    DENIAL_WRONG_VIA,
    DENIAL_NOT_OFFERED,
    DENIAL_NEEDS_SIGN_IN, /* High risk is not approved by a link, which may have been forwarded, or
                             in a batch. */
    DENIAL_SAW_PART,
    DENIAL_ALREADY_VOTED,
} Denial;

/* Why this decision would be refused. */
Denial access_check_decision(const Config *config, const Request *request, const Decider *decider,
                             Decision decision);

/* The decisions that would not be refused, for a page or a card to offer. */
EnumSet access_allowed_decisions(const Config *config, const Request *request,
                                 const Decider *decider);

/* Whether the person who voted under this id still has it, and is still entitled. */
bool access_vote_counts(const Config *config, const Request *request, const char *id);

/* The voters among `ids` whose votes count. */
Names access_valid_votes(Arena *arena, const Config *config, const Request *request, Names ids);

/* Whether enough people are entitled to give the approvals that it needs. */
bool access_has_enough_people(const Config *config, const Request *request);
