#include "model/channel.h"

bool channel_reaches_people(const Channel *channel)
{
    return channel->type->person_address;
}

bool channel_can_reach(const Channel *channel, const Person *person)
{
    return !channel_reaches_people(channel) ||
           person_address(person, channel->type->person_address) ||
           person_address(person, channel->type->fallback_address);
}

const char *channel_group_address(const Channel *channel, const Group *group)
{
    return group ? group_address(group, channel->type->group_address) : NULL;
}
