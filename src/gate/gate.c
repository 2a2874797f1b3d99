#include "gate/gate.h"

#include "console/options.h"
#include "util/json_write.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>

#define PARTING_WORDS (3 * SECOND)
#define GRACE (2 * SECOND)

static volatile sig_atomic_t caught;
static volatile sig_atomic_t heir;

typedef struct {
    const Gate *gate; /* May be NULL. */
    Instant ends_at;  /* On the monotonic clock. */
    Duration grace;   /* How much longer the call in hand may take, once there is cause to stop. */
} SignalWatch;

static int should_stop(void *data)
{
    SignalWatch *recent_index = data;
    Instant now = instant_monotonic();
    if (recent_index->gate && recent_index->gate->caller_has_left(recent_index->gate->data))
        recent_index->ends_at = MIN(recent_index->ends_at, now);
    return now - recent_index->grace >= recent_index->ends_at;
}

static const okayd_reply *kept(Arena *arena, okayd_reply *reply)
{
    return arena_adopt(arena, reply, (GDestroyNotify)okayd_reply_free);
}

bool gate_read_timeout(const char *text, Duration *timeout)
{
    if (!text || (duration_parse(text, timeout) && *timeout >= SECOND))
        return true;
    cli_fail("--timeout must be a duration, such as 90s or 5m.");
    return false;
}

const char *gate_request_id(Arena *arena, const char *request_id, int hand_offs)
{
    return hand_offs ? arena_printf(arena, "%s.%d", request_id, hand_offs) : request_id;
}

static const okayd_reply *submit(SignalWatch *recent_index, Arena *arena, int hand_offs)
{
    const Gate *gate = recent_index->gate;
    const Json *request = gate->request;
    if (gate->resumes && !hand_offs)
        return kept(arena, okayd_wait(gate->client, gate->resumes, OKAYD_FOREVER));
    if (gate->request_id)
        request =
            json_with(arena, request, "request_id",
                      json_new_string(arena, gate_request_id(arena, gate->request_id, hand_offs)));
    /* A submit that is broken off may leave a request that nobody knows of to cancel. */
    recent_index->grace = should_stop(recent_index) ? 0 : GRACE;
    const okayd_reply *reply =
        kept(arena, okayd_submit(gate->client, json_canonical(arena, request)));
    recent_index->grace = 0;
    return reply;
}

/* The last word on the request, or on a hand-off that did not resume. Sets `id`. */
static const okayd_reply *await_answer(SignalWatch *recent_index, Arena *arena, const char **id)
{
    const Gate *gate = recent_index->gate;
    for (int hand_offs = 0;; hand_offs++) {
        const okayd_reply *reply = submit(recent_index, arena, hand_offs);
        *id = reply->id || hand_offs ? reply->id : gate->resumes;
        if (g_strcmp0(reply->status, "pending") == 0)
            reply = kept(arena, okayd_wait(gate->client, *id, OKAYD_FOREVER));
        const Json *view =
            g_strcmp0(reply->status, "rejected") == 0 ? json_read_own(arena, reply->json) : NULL;
        if (g_strcmp0(json_get_text(view, "reason"), "session_paused") != 0 ||
            !json_get_text(view, "handoff_id"))
            return reply;
        reply =
            kept(arena, okayd_wait(gate->client, json_get_text(view, "handoff_id"), OKAYD_FOREVER));
        if (g_strcmp0(reply->status, "resumed") != 0)
            return reply;
    }
}

static bool differ_only_in(Arena *arena, const Json *a, const Json *b, const char *member)
{
    return json_is(b, JSON_OBJECT) &&
           g_str_equal(json_canonical(arena, json_with(arena, a, member, NULL)),
                       json_canonical(arena, json_with(arena, b, member, NULL)));
}

static void redeem(const Gate *gate, Arena *arena, const okayd_reply *answer, GateResult *passage)
{
    const Json *asked = json_get(gate->request, "action");
    passage->is_edited = g_str_equal(answer->status, "modified");
    passage->by_person =
        json_child(json_find(json_read_own(arena, answer->json), "decision.by"), "0");
    const Json *action = passage->is_edited ? json_read_own(arena, answer->action) : asked;
    if (passage->is_edited && !differ_only_in(arena, asked, action, gate->editable)) {
        passage->message = arena_printf(
            arena, "It was approved with a change outside %s, which cannot be applied.",
            gate->editable);
        return;
    }
    const okayd_reply *delivery_result =
        kept(arena, okayd_redeem(gate->client, answer->token, json_canonical(arena, action)));
    if (delivery_result->error)
        passage->message = delivery_result->message;
    else
        passage->action = action;
}

GateResult gate_pass(const Gate *gate, Arena *arena)
{
    SignalWatch recent_index = {gate, gate->timeout ? instant_monotonic() + gate->timeout : NEVER,
                                0};
    okayd_set_interrupt(gate->client, should_stop, &recent_index);
    GateResult passage = {0};
    const okayd_reply *answer = await_answer(&recent_index, arena, &passage.id);
    bool is_yes = answer->token && names_contain(NAMES("approved", "modified"), answer->status);
    passage.message = answer->message;
    if (is_yes)
        redeem(gate, arena, answer, &passage);
    okayd_set_interrupt(gate->client, NULL, NULL);
    if (passage.action)
        return passage;

    bool has_left = gate->caller_has_left(gate->data);
    bool is_late = !has_left && (answer->error || is_yes) && should_stop(&recent_index);
    passage.is_pending = is_late && passage.id && gate->leaves_pending;
    if (has_left || is_late)
        passage.message = has_left ? "Its caller left." : "No answer came in time.";
    if (passage.id && (answer->error || is_yes) && !passage.is_pending)
        gate_cancel(gate->client, passage.id, passage.message);
    return passage;
}

void gate_cancel(okayd_client *client, const char *id, const char *why)
{
    SignalWatch recent_index = {NULL, instant_monotonic(), PARTING_WORDS};
    okayd_set_interrupt(client, should_stop, &recent_index);
    okayd_reply_free(okayd_cancel(client, id, why));
    okayd_set_interrupt(client, NULL, NULL);
}

void gate_report(okayd_client *client, const char *id, bool has_succeeded, const char *result,
                 Duration timeout)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GString) report = g_string_new(NULL);
    json_open_object(report, NULL);
    json_put_text(report, "status", has_succeeded ? "succeeded" : "failed");
    json_put_text(report, "result", result);
    json_close_object(report);
    SignalWatch recent_index = {&(Gate){.caller_has_left = gate_was_signalled},
                                instant_monotonic() + timeout, PARTING_WORDS};
    okayd_set_interrupt(client, should_stop, &recent_index);
    const okayd_reply *reply = kept(arena, okayd_report_execution(client, id, report->str));
    okayd_set_interrupt(client, NULL, NULL);
    if (reply->error)
        cli_fail("What became of %s is not on record. %s", id, reply->message);
}

static void on_signal(int number, siginfo_t *about, void *context G_GNUC_UNUSED)
{
    caught = number;
    /* A terminal signals the whole group, and a second Ctrl-C often means "at any cost". */
    bool is_from_keyboard = about->si_code == SI_KERNEL && number != SIGHUP;
    if (heir && !is_from_keyboard)
        kill(heir, number);
}

void gate_catch_signals(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    FOR_EACH(number, numbers, G_N_ELEMENTS(numbers)) {
        struct sigaction old;
        if (sigaction(*number, NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(
                *number,
                &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART},
                NULL);
    }
}

bool gate_was_signalled(void *unused G_GNUC_UNUSED)
{
    return caught;
}

void gate_pass_signals_to(GPid process)
{
    heir = process;
    if (process && caught)
        kill(process, caught);
}

GStrv gate_environment(Names keys)
{
    prctl(PR_SET_DUMPABLE, 0); /* Or the same user could read them from /proc. */
    g_auto(GStrv) all = g_get_environ();
    g_autoptr(GStrvBuilder) safe = g_strv_builder_new();
    FOR_EACH_NAME(pair, (Names)all) {
        bool is_secret = g_str_has_prefix(pair, "OKAYD_CONFIG=");
        FOR_EACH_NAME(key, keys)
            is_secret |= strstr(pair, key) != NULL;
        if (!is_secret)
            g_strv_builder_add(safe, pair);
    }
    return g_strv_builder_end(safe);
}
