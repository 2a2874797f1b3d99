#include "audit/advice.h"

#include "policy/facts.h"
#include "util/json_write.h"

#define COUNT "%" G_GINT64_FORMAT

G_GNUC_PRINTF(2, 3)
static void put_sentence(GString *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_put_text(out, NULL, sentence);
}

static const char *loosening_advice(const Stats *stats)
{
    if (stats->traits[TRAIT_INCIDENT])
        return "But there has been an incident, so find out why before loosening anything.";
    if (stats->traits[TRAIT_TOO_QUICK] * 2 > stats->approved)
        return "But most approvals came too quickly for the request to have been read, so they "
               "prove little. Have a sample "
               "reviewed with care instead.";
    return "Consider `sample` or `notify` for the safest of them, and try it first with `okayd "
           "replay`.";
}

void advice_put(GString *out, const char *subject, const Stats *stats)
{
    int64_t judged = stats->traits[TRAIT_JUDGED];
    int64_t asked = stats->traits[TRAIT_ASKED];
    int64_t expired = stats->outcomes[OUTCOME_EXPIRED];
    int64_t unreviewed = stats->traits[TRAIT_INCIDENT] - stats->incidents_after_person;
    if (unreviewed)
        put_sentence(out,
                     "The policy alone approved " COUNT
                     " of the %s that led to an incident. Tighten the rule that allowed %s.",
                     unreviewed, subject, unreviewed == 1 ? "it" : "them");
    if (judged >= TRACK_RECORD_MIN_DECISIONS && stats->approved * 100 > judged * 99)
        put_sentence(out, "People approved " COUNT " of " COUNT " %s unchanged. %s",
                     stats->approved, judged, subject, loosening_advice(stats));
    if (judged >= TRACK_RECORD_MIN_DECISIONS && stats->approved * 100 < judged * 70)
        put_sentence(out,
                     "People approved only " COUNT " of " COUNT
                     " %s unchanged. Read their comments with `okayd audit`, "
                     "then fix the agent, or deny by rule what they always refuse.",
                     stats->approved, judged, subject);
    if (asked >= TRACK_RECORD_MIN_DECISIONS && expired * 100 > asked * 10)
        put_sentence(
            out,
            "Nobody answered " COUNT " of " COUNT
            " %s in time. Check who is on the ladder, how they are reached, and the deadlines.",
            expired, asked, subject);
}
