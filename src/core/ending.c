#include "core/ending.h"

#include "core/mask.h"

enum { LONGEST_REASON = 40 };

const char *const ending_names[] = {"pending",
                                    "approved_by_policy",
                                    "approved_on_expiry",
                                    "approved_by_person",
                                    "modified",
                                    "accepted",
                                    "revised",
                                    "answered",
                                    "taken_over",
                                    "resumed",
                                    "rejected_by_person",
                                    "rejected_by_policy",
                                    "turned_away",
                                    "expired",
                                    "cancelled",
                                    NULL};

static Ending rejection(const Request *request)
{
    if (request->reason == REASON_DENIED_BY_POLICY)
        return ENDING_REJECTED_BY_POLICY;
    return request->reason == REASON_REJECTED_BY_PERSON && !request->related
               ? ENDING_REJECTED_BY_PERSON
               : ENDING_TURNED_AWAY;
}

Ending request_ending(const Request *request)
{
    static const Ending plain[] = {
        [STATUS_PENDING] = ENDING_PENDING,       [STATUS_APPROVED] = ENDING_APPROVED_BY_PERSON,
        [STATUS_MODIFIED] = ENDING_MODIFIED,     [STATUS_ACCEPTED] = ENDING_ACCEPTED,
        [STATUS_REVISED] = ENDING_REVISED,       [STATUS_ANSWERED] = ENDING_ANSWERED,
        [STATUS_TAKEN_OVER] = ENDING_TAKEN_OVER, [STATUS_RESUMED] = ENDING_RESUMED,
        [STATUS_EXPIRED] = ENDING_EXPIRED,       [STATUS_CANCELLED] = ENDING_CANCELLED};
    if (request->reason == REASON_ALLOWED_BY_POLICY)
        return ENDING_APPROVED_BY_POLICY;
    if (request->reason == REASON_APPROVED_ON_EXPIRY)
        return ENDING_APPROVED_ON_EXPIRY;
    return request->status == STATUS_REJECTED ? rejection(request) : plain[request->status];
}

Set endings_named(const char *word)
{
    int status = keyword_find(status_names, word);
    if (status == STATUS_APPROVED)
        return ONLY(ENDING_APPROVED_BY_POLICY) | ONLY(ENDING_APPROVED_ON_EXPIRY) |
               ONLY(ENDING_APPROVED_BY_PERSON);
    if (status == STATUS_REJECTED)
        return ONLY(ENDING_REJECTED_BY_PERSON) | ONLY(ENDING_REJECTED_BY_POLICY) |
               ONLY(ENDING_TURNED_AWAY);
    int ending = keyword_find(ending_names, word);
    return ending < 0 ? 0 : ONLY(ending);
}

static Set trait_if(Trait trait, bool holds)
{
    return holds ? ONLY(trait) : 0;
}

Set request_traits(const Request *request)
{
    Kind kind = request->submission->kind;
    Ending ending = request_ending(request);
    bool was_asked = request->step >= 0 && (request->terms.needs_person || request->version > 1);
    bool was_judged =
        (kind == KIND_AUTHORIZE || kind == KIND_REVIEW) && ENDINGS_BY_PERSON & ONLY(ending);
    bool is_plain_yes = ending == ENDING_APPROVED_BY_PERSON || ending == ENDING_ACCEPTED;
    return trait_if(TRAIT_ASKED, was_asked) |
           trait_if(TRAIT_ESCALATED, was_asked && request->step > 0) |
           trait_if(TRAIT_JUDGED, was_judged) |
           trait_if(TRAIT_TOO_QUICK, is_plain_yes && request->too_quick) |
           trait_if(TRAIT_NOT_NEEDED, request->not_needed) |
           trait_if(TRAIT_REDEEMED, request->redeemed_at) |
           trait_if(TRAIT_EXECUTED, request->execution != EXECUTION_UNREPORTED) |
           trait_if(TRAIT_FAILED, request->execution == EXECUTION_FAILED) |
           trait_if(TRAIT_INCIDENT, request->incident_at) |
           trait_if(TRAIT_APPROVED_BY_PERSON,
                    request->merit != MERIT_NONE &&
                        (status_permits(request->status) || ending == ENDING_CANCELLED));
}

char *request_handoff_reason(const Request *request)
{
    if (request->is_handoff)
        return g_strdup(request->terms.rule);
    if (request->submission->kind != KIND_TAKEOVER)
        return NULL;
    if (masks_cover(&request->terms.handling, "handoff.reason"))
        return g_strdup("[masked]");
    const char *given = json_get_text(json_get(request->submission->fields, "handoff"), "reason");
    g_autofree char *folded = text_fold(given ? given : "");
    return *folded ? text_shorten(folded, LONGEST_REASON) : g_strdup("unstated");
}

int64_t confidence_scaled(const Json *number)
{
    return number ? (int64_t)(g_ascii_strtod(number->text, NULL) * FULL_CONFIDENCE * 2 + 1) / 2
                  : -1;
}
