/* Asks Twilio for replies and failures. Twilio does not repeat a webhook that found okayd down, so
 * this also runs, more slowly, beside webhooks. */
#include "channels/sms/sms.h"

#include "net/service_json.h"
#include "store/lease.h"
#include "store/nodes.h"
#include "util/form.h"
#include "util/log.h"

#include <curl/curl.h>

#define POLL_EVERY (2 * SECOND)
#define CATCH_UP_EVERY MINUTE
#define DUTY_GRACE (15 * SECOND)
#define FIRST_WINDOW (3 * DAY)
#define OVERLAP (15 * MINUTE) /* A text may be listed late, */
#define LOOK_BACK (11 * HOUR) /* and fail for as long as it is valid. */
#define LOOK_BACK_EVERY (5 * MINUTE)
enum { MAX_PAGES = 50 };

typedef struct {
    uv_timer_t timer;
    ChannelContext *context;
    Duration interval; /* 0 if it is not running. */
    Instant polled_to;
    Instant looked_back_at;
    GHashTable *taken; /* The sids of the last round, which need not be tried on the store again. */
    char *trouble;

    /* The round that is under way. */
    Arena *round;
    Duration duty_span;
    bool is_on_duty;
    Instant started_at;
    Instant since;
    bool is_at_outbound;
    int pages;
    GArray *news; /* Newest first. */
    int outstanding;
    bool has_failed;
} SmsPoller;

static void on_due(uv_timer_t *timer);

static void end_round(SmsPoller *poller, const char *trouble)
{
    if (trouble && poller->interval && g_strcmp0(trouble, poller->trouble) != 0)
        log_warning("Cannot ask Twilio for replies: %s.", trouble);
    g_free(poller->trouble);
    poller->trouble = g_strdup(trouble);
    if (!trouble) {
        poller->polled_to = poller->started_at;
        g_hash_table_remove_all(poller->taken);
        FOR_EACH(news, &g_array_index(poller->news, SmsEvent, 0), poller->news->len)
            g_hash_table_add(poller->taken, g_strdup(news->sid));
    }
    g_array_set_size(poller->news, 0);
    g_clear_pointer(&poller->round, arena_unref);
    if (poller->interval)
        uv_timer_start(&poller->timer, on_due, (uint64_t)poller->interval, 0);
}

static void on_taken(const CommandOutcome *outcome, void *data)
{
    SmsPoller *poller = data;
    poller->has_failed |= outcome->error != NULL;
    if (--poller->outstanding == 0)
        end_round(poller, poller->has_failed ? "the store failed" : NULL);
}

static void take_news(SmsPoller *poller)
{
    poller->has_failed = false;
    poller->outstanding = 1;
    for (guint i = poller->news->len; i-- > 0;) {
        const SmsEvent *news = &g_array_index(poller->news, SmsEvent, i);
        if (!g_hash_table_contains(poller->taken, news->sid)) {
            poller->outstanding++;
            sms_handle_event(poller->context, news, on_taken, poller);
        }
    }
    on_taken(&(CommandOutcome){0}, poller);
}

/* Returns whether the page reaches back before the window. */
static bool read_page(SmsPoller *poller, ServiceJson *messages)
{
    bool is_last = false;
    for (int i = 0; i < service_json_length(messages); i++) {
        ServiceJson *message = service_json_item(messages, i);
        const char *date = service_json_string(
            message, service_json_get(message, "/date_sent") ? "/date_sent" : "/date_created");
        SmsEvent news = {service_json_string(message, "/sid"),
                         .sent_at = date ? curl_getdate(date, NULL) * SECOND : 0};
        if (g_strcmp0(service_json_string(message, "/direction"), "inbound") == 0) {
            news.from = service_json_string(message, "/from");
            news.body = service_json_string(message, "/body");
        } else {
            news.failure = twilio_failure(poller->round, service_json_string(message, "/status"),
                                          service_json_int(message, "/error_code"));
        }
        bool is_old = news.sent_at < poller->since;
        is_last |= is_old && news.sent_at > 0;
        if (!is_old && news.sid && (poller->is_at_outbound ? news.failure : news.body))
            g_array_append_val(poller->news, news);
    }
    return is_last;
}

static void ask(SmsPoller *poller, const char *next_page);

static void on_page(const HttpResponse *response, void *data)
{
    SmsPoller *poller = data;
    ServiceJson *page = service_json_parse(poller->round, response->body);
    ServiceJson *messages = service_json_get(page, "/messages");
    if (response->status != 200 || service_json_length(messages) < 0) {
        end_round(poller, twilio_describe(poller->round, response));
        return;
    }
    const char *next_page = service_json_string(page, "/next_page_uri");
    if (!read_page(poller, messages) && next_page && ++poller->pages < MAX_PAGES) {
        ask(poller, next_page);
    } else if (!poller->is_at_outbound) {
        poller->is_at_outbound = true;
        ask(poller, NULL);
    } else {
        take_news(poller);
    }
}

static void ask(SmsPoller *poller, const char *next_page)
{
    const TwilioSettings *twilio =
        config_channel_settings(engine_config(poller->context->engine), "sms");
    if (!twilio || !poller->interval) {
        end_round(poller, "it was stopped");
        return;
    }
    const char *day =
        arena_copy(poller->round, instant_text(poller->since).text, sizeof "2027-01-15" - 1);
    const char *query =
        form_write(poller->round, NAMES(poller->is_at_outbound ? "From" : "To", twilio->from,
                                        "DateSent>", day, "PageSize", "100"));
    twilio_call(poller->context, twilio,
                next_page ? next_page : arena_printf(poller->round, "/Messages.json?%s", query),
                NULL, on_page, poller);
}

/* One node polls. It keeps the duty by renewing it, and has it at once after a restart. */
static void take_duty(const Job *job, void *data, CommandResult *result G_GNUC_UNUSED)
{
    SmsPoller *poller = data;
    const Config *config = job->config;
    g_autofree char *node = nodes_own_name(config);
    poller->is_on_duty =
        !db_is_shared(job->db) || lease_acquire(job->db, "sms", node, poller->duty_span, job->now);
}

static void on_duty(const CommandOutcome *outcome, void *data)
{
    SmsPoller *poller = data;
    if (outcome->error || !poller->is_on_duty) {
        poller->started_at = poller->polled_to; /* It has got no further. */
        end_round(poller, outcome->error ? "the store failed" : NULL);
        return;
    }
    poller->started_at = instant_now();
    poller->since = poller->polled_to ? MIN(poller->polled_to, poller->started_at) - OVERLAP
                                      : poller->started_at - FIRST_WINDOW;
    if (ABS(poller->started_at - poller->looked_back_at) > LOOK_BACK_EVERY) {
        poller->looked_back_at = poller->started_at;
        poller->since = MIN(poller->since, poller->started_at - LOOK_BACK);
    }
    poller->is_at_outbound = false;
    poller->pages = 0;
    ask(poller, NULL);
}

static void on_due(uv_timer_t *timer)
{
    SmsPoller *poller = timer->data;
    poller->round = arena_new();
    poller->duty_span = poller->interval + DUTY_GRACE;
    engine_run_job(poller->context->engine, take_duty, on_duty, poller);
}

void *sms_poller_open(ChannelContext *context)
{
    SmsPoller *poller = g_new(SmsPoller, 1);
    *poller = (SmsPoller){.timer.data = poller,
                          .context = context,
                          .taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                          .news = g_array_new(FALSE, FALSE, sizeof(SmsEvent))};
    uv_timer_init(context->loop, &poller->timer);
    return poller;
}

void sms_poller_listen(ChannelContext *context, const Channel *channel)
{
    SmsPoller *poller = context->state;
    const TwilioSettings *twilio = channel ? channel->settings : NULL;
    poller->interval = !twilio ? 0 : twilio->polls ? POLL_EVERY : CATCH_UP_EVERY;
    uv_timer_stop(&poller->timer);
    if (twilio && !poller->round)
        uv_timer_start(&poller->timer, on_due, 0, 0);
}

const char *sms_poller_error(const ChannelContext *context)
{
    const SmsPoller *poller = context->state;
    return poller->interval ? poller->trouble : NULL;
}

static void free_poller(uv_handle_t *timer)
{
    SmsPoller *poller = timer->data;
    g_hash_table_unref(poller->taken);
    g_array_unref(poller->news);
    g_free(poller->trouble);
    g_free(poller);
}

void sms_poller_close(ChannelContext *context)
{
    SmsPoller *poller = context->state;
    uv_close((uv_handle_t *)&poller->timer, free_poller);
}
