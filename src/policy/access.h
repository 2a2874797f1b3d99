/* Who may see and decide a request. It keeps its ladder, but membership is read from the
 * configuration that is passed in, so a reload takes effect at once. */
#pragma once

#include "model/request.h"

/* The members of a group, for one agent: the `owner` group differs for each. Empty if it has gone.
 */
Group access_group_members(const Config *config, const char *group, const char *agent);

bool access_is_member(const Config *config, const char *group, const char *agent,
                      const Person *person);

/* Whether a member of a step's group may decide there: not the one on whose behalf it is asked, and
 * not the agent's owner unless the step is for the owner. */
bool access_may_act(const Config *config, const Request *request, const LadderStep *step,
                    const Person *member);

bool access_decides_at(const Config *config, const Request *request, int step,
                       const Person *person);

/* Whether they may decide at some step that has not been passed over. `person` may be NULL. */
bool access_is_entitled(const Config *config, const Request *request, const Person *person);

/* Whether the person who voted under this id still has it, and is still entitled. */
bool access_vote_counts(const Config *config, const Request *request, const char *id);

/* Those of the voters `ids` whose votes count. */
Names access_valid_votes(Arena *arena, const Config *config, const Request *request, Names ids);

/* Whether enough people are entitled to give the approvals that it needs. */
bool access_has_enough_people(const Config *config, const Request *request);

/* An agent sees its own requests, a person those on their ladders, and an auditor all. */
bool access_may_see(const Config *config, const Request *request, Caller caller);
