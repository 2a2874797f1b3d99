#include "core/forecast.h"

#include "core/approval.h"
#include "core/ladder.h"

typedef struct {
    Arena *arena;
    const Config *config;
    Forecast *forecast;
    const Request *request;
} Run;

static void add_moment(Run *run, Instant at, const char *event, bool is_message)
{
    const Request *request = run->request;
    Moment moment = {at, event, .request = request};
    if (is_message) {
        moment.via = request_step(request)->via;
        moment.people = ladder_people_at_work(run->arena, run->config, request, request->step, at);
    }
    g_array_append_val(run->forecast->timeline, moment);
}

/* On the route `notify`, people are told when they are next at work, which may be after it ends. */
static void add_ending(Run *run, Instant now)
{
    const Request *request = run->request;
    bool is_news = request->reason == REASON_ALLOWED_BY_POLICY && request_step(request);
    Instant told_at = is_news ? ladder_opens_at(run->config, request, request->step, now) : NEVER;
    if (told_at == now)
        add_moment(run, now, "notified", true);
    add_moment(run, now, status_names[request->status], false);
    if (told_at > now && told_at != NEVER)
        add_moment(run, told_at, "notified", true);
}

static void add_entry(Run *run, EntryType type, Instant now)
{
    if (type == ENTRY_NOTIFIED || type == ENTRY_ESCALATED)
        add_moment(run, now, "notified", true);
    else if (type == ENTRY_QUEUED || type == ENTRY_REMINDED || type == ENTRY_EXTENDED)
        add_moment(run, now, entry_type_names[type], type == ENTRY_REMINDED);
    else if (type == ENTRY_CLOSED)
        add_ending(run, now);
}

/* Takes the event. */
static bool take_step(Run *run, Event *taken, Instant now, GError **error)
{
    g_autoptr(Event) event = taken;
    g_autoptr(Facts) facts = approval_facts_wanted(run->config, run->request, event, now);
    if (!run->request)
        policy_judge(run->config, facts, event->draw, run->forecast->trials);
    g_autoptr(Step) step = approval_step(run->config, facts, run->request, event, now);
    if (step->refusal) {
        g_propagate_error(error, g_steal_pointer(&step->refusal));
        return false;
    }
    run->request = step->request;
    arena_keep(run->arena, run->request->arena);
    for (guint i = 0; i < step->entries->len; i++)
        add_entry(run, g_array_index(step->entries, Entry, i).type, now);

    for (guint i = 0; i < step->messages->len; i++) {
        Event *delivered =
            event_new(EVENT_DELIVERY, (Caller){CALLER_NOBODY, NULL}, run->request->id);
        delivered->message = g_array_index(step->messages, Message, i);
        delivered->receipt = (Receipt){DELIVERY_DONE, .extent = EXTENT_WHOLE};
        take_step(run, delivered, now, NULL);
    }
    return true;
}

static GArray *new_array(Arena *arena, guint item_size)
{
    return arena_adopt(arena, g_array_new(FALSE, FALSE, item_size), (GDestroyNotify)g_array_unref);
}

bool forecast_run(Arena *arena, const Config *config, const Submission *submission, Instant at,
                  Forecast *forecast, GError **error)
{
    *forecast = (Forecast){NULL, new_array(arena, sizeof(Trial)), new_array(arena, sizeof(Moment))};
    Run run = {arena, config, forecast, NULL};
    Event *submit = event_new(EVENT_SUBMIT, (Caller){CALLER_AGENT, submission->agent},
                              request_id_after(0, at, 0));
    submit->submission = submission;
    if (!take_step(&run, submit, at, error))
        return false;
    forecast->submitted = run.request;
    while (run.request->status == STATUS_PENDING)
        take_step(&run, event_new(EVENT_TICK, (Caller){CALLER_NOBODY, NULL}, run.request->id),
                  run.request->wake_at, NULL);
    return true;
}
