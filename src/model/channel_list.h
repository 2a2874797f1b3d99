/* Every channel. To add one, add its line here and define NAME_provider in src/channels/NAME/.
 *
 * A channel on which people can decide also names a value of `decide_via`, and of DecisionVia.
 * When a message fails, a person's other channels are tried in this order. */
#pragma once

// clang-format off
#define CHANNEL_LIST(TAKES_DECISIONS, ONLY_SENDS) \
    TAKES_DECISIONS(slack, VIA_SLACK) \
    ONLY_SENDS(email) \
    TAKES_DECISIONS(sms, VIA_SMS) \
    ONLY_SENDS(webhook)
// clang-format on

#define CHANNEL_IGNORED(...)

#define COUNT_CHANNEL(...) +1 // NOLINT(bugprone-macro-parentheses)
enum { CHANNEL_TYPE_COUNT = CHANNEL_LIST(COUNT_CHANNEL, COUNT_CHANNEL) };
