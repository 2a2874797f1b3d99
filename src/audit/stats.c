#include "audit/stats.h"

#include "util/json_write.h"

enum { RATE_DIGITS = 6 };

static int class_of(Duration took)
{
    int64_t digits = (MAX(took, 0) + SECOND - 1) / SECOND;
    int decades = 0;
    for (; digits >= 100; decades++)
        digits = (digits + 9) / 10;
    return MIN(decades * 90 + (int)digits, TIME_CLASSES - 1);
}

static int64_t seconds_of(int class)
{
    int64_t scale = 1;
    for (; class >= 100; class -= 90)
        scale *= 10;
    return class * scale;
}

static void add_handoff(Stats *figures, Arena *arena, const char *reason)
{
    HandoffCount *own = figures->handoffs;
    while (own < figures->handoffs + MAX_HANDOFF_REASONS && own->reason &&
           !g_str_equal(own->reason, reason))
        own++;
    if (!own->reason)
        own->reason =
            own < figures->handoffs + MAX_HANDOFF_REASONS ? arena_text(arena, reason) : "(Others)";
    own->count++;
}

void stats_add(Stats *figures, Arena *arena, const Summary *summary)
{
    static const EnumSet permitting = ONLY(OUTCOME_APPROVED_BY_POLICY) |
                                      ONLY(OUTCOME_APPROVED_ON_EXPIRY) |
                                      ONLY(OUTCOME_APPROVED_BY_PERSON) | ONLY(OUTCOME_MODIFIED);
    Outcome outcome = summary->outcome;
    EnumSet traits = summary->traits & (ONLY(TRAITS) - 1);
    figures->requests++;
    figures->outcomes[outcome]++;
    for (EnumSet rest = traits; rest; rest &= rest - 1)
        figures->traits[__builtin_ctz(rest)]++;
    figures->approved += outcome == OUTCOME_APPROVED_BY_PERSON || outcome == OUTCOME_ACCEPTED;
    figures->modified += outcome == OUTCOME_MODIFIED || outcome == OUTCOME_REVISED;
    figures->incidents_after_person +=
        traits & ONLY(TRAIT_INCIDENT) && traits & ONLY(TRAIT_APPROVED_BY_PERSON);
    figures->not_reported_as_run += permitting & ONLY(outcome) && !(traits & ONLY(TRAIT_EXECUTED));
    figures->reviews += summary->reviews;
    if (OUTCOMES_BY_PERSON & ONLY(outcome)) {
        figures->decided++;
        figures->deciding += MAX(summary->closed_at - summary->created_at, 0);
        figures->times[class_of(summary->closed_at - summary->created_at)]++;
    }
    if (summary->handoff)
        add_handoff(figures, arena, summary->handoff);
}

/* The least time within which that share of them was decided. */
static void put_percentile(GString *out, const char *key, const Stats *figures, int percent)
{
    int class = 0;
    for (int64_t within = figures->times[0]; within * 100 < figures->decided * percent;)
        within += figures->times[++class];
    json_put_ratio(out, key, seconds_of(class), figures->decided > 0, 0);
}

static void put_rates(GString *out, const Stats *figures)
{
    const int64_t *outcomes = figures->outcomes;
    int64_t asked = figures->traits[TRAIT_ASKED];
    int64_t judged = figures->traits[TRAIT_JUDGED];
    json_open_object(out, "rates");
    json_put_ratio(out, "automation",
                   outcomes[OUTCOME_APPROVED_BY_POLICY] + outcomes[OUTCOME_REJECTED_BY_POLICY],
                   figures->requests, RATE_DIGITS);
    json_put_ratio(out, "approval", figures->approved, judged, RATE_DIGITS);
    json_put_ratio(out, "modification", figures->modified, judged, RATE_DIGITS);
    json_put_ratio(out, "escalation", figures->traits[TRAIT_ESCALATED], asked, RATE_DIGITS);
    json_put_ratio(out, "expiry", outcomes[OUTCOME_EXPIRED] + outcomes[OUTCOME_APPROVED_ON_EXPIRY],
                   asked, RATE_DIGITS);
    json_close_object(out);
}

void stats_put(GString *out, const Stats *figures, Duration review_time)
{
    const int64_t *traits = figures->traits;
    json_put_int(out, "requests", figures->requests);
    json_put_int(out, "asked", traits[TRAIT_ASKED]);
    json_put_int(out, "judged", traits[TRAIT_JUDGED]);
    json_open_object(out, "outcomes");
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        json_put_int(out, outcome_names[outcome], figures->outcomes[outcome]);
    json_close_object(out);
    put_rates(out, figures);

    json_open_object(out, "seconds_to_decision");
    json_put_ratio(out, "mean", figures->deciding, figures->decided * SECOND, 1);
    put_percentile(out, "median", figures, 50);
    put_percentile(out, "p90", figures, 90);
    json_close_object(out);
    json_put_int(out, "too_quick", traits[TRAIT_TOO_QUICK]);
    json_put_int(out, "not_needed", traits[TRAIT_NOT_NEEDED]);
    json_open_object(out, "incidents");
    json_put_int(out, "after_person", figures->incidents_after_person);
    json_put_int(out, "after_policy", traits[TRAIT_INCIDENT] - figures->incidents_after_person);
    json_close_object(out);
    json_put_int(out, "not_reported_as_run", figures->not_reported_as_run);
    json_put_int(out, "failed", traits[TRAIT_FAILED]);
    json_open_object(out, "handoffs");
    FOR_EACH(handoff, figures->handoffs, G_N_ELEMENTS(figures->handoffs))
        if (handoff->count)
            json_put_int(out, handoff->reason, handoff->count);
    json_close_object(out);
    json_put_int(out, "reviews", figures->reviews);
    json_put_ratio(out, "reviewer_hours", figures->reviews * review_time, HOUR, 2);
}
