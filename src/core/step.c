#include "core/step.h"

#include "base/json_write.h"
#include "core/wording.h"

const char *const entry_type_names[] = {
    "submitted", "queued",        "notified",        "escalated",        "reminded",
    "extended",  "delivered",     "delivery_failed", "delivery_dropped", "vote",
    "edited",    "refused",       "closed",          "redeemed",         "executed",
    "incident",  "configuration", "reply",           "opened",           "sign_in",
    "erased",    "keys",          "restored",        "rerouted",         "votes_voided",
    NULL};

static void clear_entry(void *entry)
{
    g_string_free(((Entry *)entry)->payload, TRUE);
}

Step *step_new(const Config *config, const Facts *facts, const Request *before, const Event *event,
               Instant now)
{
    Arena *arena = arena_new();
    Step step = {config, facts, event, before, now, .arena = arena, .request = before};
    step.entries = g_array_sized_new(FALSE, FALSE, sizeof(Entry), 4);
    step.messages = g_array_new(FALSE, FALSE, sizeof(Message));
    g_array_set_clear_func(step.entries, clear_entry);
    return arena_copy(arena, &step, sizeof step);
}

void step_free(Step *step)
{
    g_array_unref(step->entries);
    g_array_unref(step->messages);
    g_clear_error(&step->refusal);
    arena_unref(step->arena);
}

void step_replace(Step *step, Request *request)
{
    /* It will point into the configuration, the facts and the event. */
    arena_keep(request->arena, step->config->arena);
    arena_keep(request->arena, step->facts->arena);
    arena_keep(request->arena, step->event->arena);
    step->request = arena_adopt(step->arena, request, (GDestroyNotify)request_unref);
}

Request *step_edit(Step *step)
{
    if (step->request == step->before)
        step_replace(step, request_copy(step->before));
    return (Request *)step->request;
}

GString *step_record(Step *step, EntryType type, const char *event)
{
    Entry entry = {type, event, step->event->caller, .payload = g_string_sized_new(250)};
    json_open_object(entry.payload, NULL);
    g_array_append_val(step->entries, entry);
    return entry.payload;
}

bool step_refuse(Step *step, Problem problem, const char *format, ...)
{
    static const char *const attempts[] = {[EVENT_CANCEL] = "cancel",
                                           [EVENT_REDEEM] = "redeem",
                                           [EVENT_EXECUTION] = "execution",
                                           [EVENT_INCIDENT] = "incident"};
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fail(&step->refusal, problem, "%s", detail);

    const Event *event = step->event;
    GString *payload = step_record(step, ENTRY_REFUSED, NULL);
    json_put_text(payload, "attempt",
                  event->kind == EVENT_DECIDE ? decision_names[event->decision]
                                              : attempts[event->kind]);
    json_put_text(payload, "via", way_names[event->way]);
    json_put_text(payload, "code", problem_code(step->refusal));
    json_put_text(payload, "detail", detail);
    if (event->action_hash)
        json_put_text(payload, "action_hash", event->action_hash);
    return false;
}

bool step_refuse_closed(Step *step)
{
    g_autofree char *ending = wording_ending(step->config, step->request);
    return step_refuse(step, PROBLEM_CLOSED, "This request is already closed. %s", ending);
}

void step_close(Step *step, Status status, Reason reason)
{
    Request *request = step_edit(step);
    request->status = status;
    request->reason = reason;
    request->closed_at = step->now;
    request->clock_set_back = step->facts->clock_set_back;
    request->wake_at = request->queued_until = 0;

    GString *payload = step_record(step, ENTRY_CLOSED, status_events[status]);
    json_put_text(payload, "status", status_names[status]);
    json_put_text(payload, "reason", reason_names[reason]);
    json_put_int(payload, "version", request->version);
    json_put_text(payload, "action_hash", request->submission->action_hash);
    json_put_texts(payload, "by", request->deciders);
    if (request->comment)
        json_put_text(payload, "comment", request->comment);
}

const Person *step_person(const Step *step)
{
    Caller caller = step->event->caller;
    return caller.role == CALLER_PERSON ? config_person(step->config, caller.name) : NULL;
}

Instant step_steady_now(const Step *step)
{
    return request_steady_now(step->request, step->now, step->facts->clock_set_back);
}
