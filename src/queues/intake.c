#include "queues/intake.h"

#include "model/fields.h"
#include "queues/redis/connection.h"
#include "util/json_write.h"
#include "util/log.h"
#include "util/problem.h"

#include <string.h>

#define GROUP "okayd"
#define BLOCK_MS "500"       /* Also how long a stop may wait for it. */
#define ABANDONED_MS "30000" /* After this, another consumer's entry is taken over. */
#define RECOVER_EVERY (10 * SECOND)
#define PAUSE (SECOND / 2)
enum { MAX_ENTRIES = 512, MAX_OPEN_PAGES = 2 };

typedef struct {
    Queues *owner;
    const char *agent; /* Interned. */
    Redis *reader;     /* Its reads block, so writes have a connection of their own. */
    Redis *writer;
    uv_timer_t pause;
    Instant recovered_at; /* 0 while entries that were read earlier may be unanswered. */
    bool is_reading;
    bool is_in_trouble;
    int open_pages;
    int page_size;
    Duration redis_clock_offset; /* From the monotonic clock; 0 if Redis has not told the time. */
    bool may_not_ask_time;
} Queue;

struct Queues {
    uv_loop_t *loop;
    Engine *engine;
    GHashTable *by_agent; /* Queue. One whose settings are removed stays, and idles. */
    bool is_stopping;
};

/* The entries of one read. */
typedef struct {
    Arena *arena;
    Queue *queue;
    const Channel *channel;
    Credential credential;
    bool is_recovery;
    GPtrArray *acknowledgement; /* The words of its XACK. */
    size_t unsettled;
} IntakeBatch;

typedef struct {
    IntakeBatch *page;
    const char *id;
    const char *request_id;
} StreamEntry;

static void read_next(Queue *queue);

static void on_pause_over(uv_timer_t *pause)
{
    read_next(pause->data);
}

/* Reads nothing new until what is unanswered has been tried again. */
static void hold_back(Queue *queue, const char *why)
{
    if (!queue->is_in_trouble)
        log_warning("The queue of %s is held up, and will be tried again: %s", queue->agent, why);
    queue->is_in_trouble = true;
    queue->recovered_at = 0;
    queue->page_size = 1;
    uv_timer_start(&queue->pause, on_pause_over, PAUSE, 0);
}

static void close_page(const redisReply *reply G_GNUC_UNUSED, const char *failure, void *data)
{
    IntakeBatch *page = data;
    Queue *queue = page->queue;
    if (failure)
        hold_back(queue, failure);
    arena_unref(page->arena);
    queue->open_pages--;
    read_next(queue);
}

/* `id` is NULL if it is to be read again. */
static void settle(IntakeBatch *page, const char *id)
{
    GPtrArray *words = page->acknowledgement;
    if (id)
        g_ptr_array_add(words, (void *)id);
    if (--page->unsettled)
        return;
    bool has_ids = words->len > 3;
    g_ptr_array_add(words, NULL);
    if (has_ids)
        redis_send(page->queue->writer, page->channel, (Names)words->pdata, close_page, page);
    else
        close_page(NULL, NULL, page);
}

static void add_result(Queue *queue, const Channel *channel, const GString *result, RedisDone *done,
                       void *data)
{
    redis_send(queue->writer, channel, NAMES("XADD", channel->results, "*", "result", result->str),
               done, data);
}

static void on_answered(const redisReply *reply G_GNUC_UNUSED, const char *failure, void *data)
{
    StreamEntry *entry = data;
    if (failure)
        hold_back(entry->page->queue, failure);
    settle(entry->page, failure ? NULL : entry->id);
}

/* An error or a repeat changes nothing in the store, so its answer needs no outbox. */
static void on_submitted(const CommandOutcome *outcome, void *data)
{
    StreamEntry *entry = data;
    Queue *queue = entry->page->queue;
    const GError *error = outcome->error;
    if (error && (error->code == PROBLEM_TOO_MANY_PENDING || error->code == PROBLEM_UNAVAILABLE)) {
        hold_back(queue, error->message);
        settle(entry->page, NULL);
        return;
    }
    if (!error && !outcome->repeated) {
        settle(entry->page, entry->id);
        return;
    }
    g_autoptr(GString) result = g_string_new(NULL);
    if (error) {
        problem_put(result, NULL, error);
        g_string_truncate(result, result->len - 1);
        json_put_text(result, "entry", entry->id);
        json_put_text(result, "request_id", entry->request_id);
        json_close_object(result);
    } else {
        ViewContext from = engine_viewpoint(queue->owner->engine,
                                            (Caller){CALLER_AGENT, queue->agent}, outcome->at);
        view_put(result, NULL, outcome->request, &from, NULL);
    }
    add_result(queue, entry->page->channel, result, on_answered, entry);
}

static const redisReply *item(const redisReply *list, size_t index)
{
    return list && list->type == REDIS_REPLY_ARRAY && index < list->elements ? list->element[index]
                                                                             : NULL;
}

/* NULL unless exactly one field is named `request`. */
static const redisReply *body_in(const redisReply *fields)
{
    const redisReply *body = NULL;
    for (size_t i = 0; item(fields, i + 1); i += 2) {
        if (g_strcmp0(item(fields, i)->str, "request") != 0)
            continue;
        if (body)
            return NULL;
        body = item(fields, i + 1);
    }
    return body;
}

/* An id that Redis chose starts with the time by its clock. One that a producer chose need not. */
static Duration time_in_queue(const Queue *queue, const char *id)
{
    Instant now =
        queue->redis_clock_offset ? instant_monotonic() + queue->redis_clock_offset : instant_now();
    Duration age = now - g_ascii_strtoll(id, NULL, 10);
    return age > 0 && age <= MAX_DURATION ? age : 0;
}

static void on_time(const redisReply *reply, const char *failure, void *data)
{
    Queue *queue = data;
    queue->may_not_ask_time = failure && strstr(failure, "NOPERM");
    if (item(reply, 1) && item(reply, 0)->str && item(reply, 1)->str)
        queue->redis_clock_offset = g_ascii_strtoll(item(reply, 0)->str, NULL, 10) * SECOND +
                                    g_ascii_strtoll(item(reply, 1)->str, NULL, 10) / 1000 -
                                    instant_monotonic();
}

static void take_entry(IntakeBatch *page, const char *id, const redisReply *body)
{
    StreamEntry *entry = arena_copy(page->arena, &(StreamEntry){page, id, id}, sizeof *entry);
    g_autoptr(GError) error = NULL;
    Event *event = NULL;
    if (!body)
        fail_at(&error, PROBLEM_INVALID_FIELD, "request",
                "An entry needs one field named request, which holds the JSON.");
    else if (body->len > MAX_BODY_BYTES)
        fail(&error, PROBLEM_TOO_LARGE, "A request is at most 2 MiB.");
    else
        event = event_parse_submit((Caller){CALLER_AGENT, page->queue->agent}, body->str, body->len,
                                   id, &error);
    if (event) {
        entry->request_id = arena_text(page->arena, event->submission->request_id);
        event->reply_to = arena_text(event->arena, page->channel->name);
        event->credential = page->credential;
        event->queued_for = time_in_queue(page->queue, id);
        engine_run(page->queue->owner->engine, event, on_submitted, entry);
        return;
    }
    g_autoptr(Arena) scratch = arena_new();
    const char *own = body && body->len <= MAX_BODY_BYTES
                          ? json_get_text(json_read_own(scratch, body->str), "request_id")
                          : NULL;
    entry->request_id = own ? arena_text(page->arena, own) : id;
    on_submitted(&(CommandOutcome){.error = error}, entry);
}

static void on_read(const redisReply *reply, const char *failure, void *data)
{
    IntakeBatch *page = data;
    Queue *queue = page->queue;
    const redisReply *entries = item(item(reply, 0), 1);
    queue->is_reading = false;
    /* A read blocks for a while. A reload meanwhile matters only if it has changed this queue. */
    const Config *config = engine_config(queue->owner->engine);
    const Channel *current = config_channel(config, page->channel->name);
    if (current && g_str_equal(current->url, page->channel->url) &&
        g_str_equal(current->requests, page->channel->requests))
        page->credential = credential_from_config(config);
    if (failure) {
        hold_back(queue, failure);
    } else if (page->is_recovery && !item(entries, 0)) {
        if (queue->is_in_trouble)
            log_info("The queue of %s is moving again.", queue->agent);
        queue->is_in_trouble = false;
        queue->recovered_at = instant_now();
    }
    size_t max_size = 1;
    for (size_t i = 0; item(item(entries, i), 0) && !queue->owner->is_stopping; i++) {
        const char *id = arena_text(page->arena, item(item(entries, i), 0)->str);
        const redisReply *fields = item(item(entries, i), 1);
        const redisReply *body = body_in(fields);
        max_size = MAX(max_size, body ? body->len : 0);
        page->unsettled++;
        if (id && item(fields, 0))
            take_entry(page, id, body);
        else
            settle(page, id); /* It has been deleted. */
    }
    /* Pages grow while all goes well, and shrink after large entries. Redis cannot limit a read by
     * size. */
    if (item(entries, 0))
        queue->page_size = CLAMP((int)(2 * (size_t)MAX_BODY_BYTES / max_size), 1,
                                 MIN(2 * queue->page_size, MAX_ENTRIES));
    settle(page, NULL);
    read_next(queue);
}

static void read_next(Queue *queue)
{
    const Config *config = engine_config(queue->owner->engine);
    const Agent *agent = config_agent(config, queue->agent);
    bool is_recovery = ABS(instant_now() - queue->recovered_at) > RECOVER_EVERY;
    if (!agent || !agent->queue || queue->owner->is_stopping || queue->is_reading ||
        uv_is_active((uv_handle_t *)&queue->pause) ||
        queue->open_pages >= (is_recovery ? 1 : MAX_OPEN_PAGES))
        return;

    const Channel *channel = agent->queue;
    const char *consumer = g_get_host_name();
    Arena *arena = arena_new();
    IntakeBatch *page = ARENA_NEW(arena, IntakeBatch, 1);
    *page = (IntakeBatch){arena,
                          queue,
                          channel,
                          credential_from_config(config),
                          is_recovery,
                          arena_adopt(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref),
                          1};
    arena_keep(arena, config->arena);
    FOR_EACH_NAME(word, NAMES("XACK", channel->requests, GROUP))
        g_ptr_array_add(page->acknowledgement, (void *)word);
    queue->is_reading = true;
    queue->open_pages++;
    if (is_recovery && !queue->may_not_ask_time)
        redis_send(queue->writer, channel, NAMES("TIME"), on_time, queue);
    if (is_recovery) {
        /* The group usually exists. If it does not and cannot be made, the read says so. */
        redis_send(queue->reader, channel,
                   NAMES("XGROUP", "CREATE", channel->requests, GROUP, "0", "MKSTREAM"), NULL,
                   NULL);
        redis_send(queue->reader, channel,
                   NAMES("XAUTOCLAIM", channel->requests, GROUP, consumer, ABANDONED_MS, "0-0",
                         "COUNT", "1000", "JUSTID"),
                   NULL, NULL);
    }
    redis_send(queue->reader, channel,
               NAMES("XREADGROUP", "GROUP", GROUP, consumer, "COUNT",
                     arena_printf(arena, "%d", queue->page_size), "BLOCK", BLOCK_MS, "STREAMS",
                     channel->requests, is_recovery ? "0" : ">"),
               on_read, page);
}

static Queue *queue_of(Queues *queues, const char *agent)
{
    Queue *queue = g_hash_table_lookup(queues->by_agent, agent);
    if (queue)
        return queue;
    queue = g_new(Queue, 1);
    *queue = (Queue){queues, g_intern_string(agent), redis_new(queues->loop),
                     redis_new(queues->loop), .page_size = 1};
    uv_timer_init(queues->loop, &queue->pause);
    queue->pause.data = queue;
    g_hash_table_insert(queues->by_agent, (void *)queue->agent, queue);
    return queue;
}

static void free_queue(uv_handle_t *pause)
{
    g_free(pause->data);
}

static void close_queue(void *data)
{
    Queue *queue = data;
    redis_close(queue->reader);
    redis_close(queue->writer);
    uv_close((uv_handle_t *)&queue->pause, free_queue);
}

Queues *queues_new(uv_loop_t *loop)
{
    Queues queues = {loop,
                     .by_agent = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, close_queue)};
    return g_memdup2(&queues, sizeof queues);
}

void queues_listen(Queues *queues, Engine *engine)
{
    const Agent *agent;
    GHashTableIter each;
    queues->engine = engine;
    g_hash_table_iter_init(&each, engine_config(engine)->agents);
    while (g_hash_table_iter_next(&each, NULL, (void **)&agent)) {
        if (!agent->queue)
            continue;
        Queue *queue = queue_of(queues, agent->id);
        queue->recovered_at = 0;
        read_next(queue);
    }
}

static void on_sent(const redisReply *reply G_GNUC_UNUSED, const char *failure, void *data)
{
    SendAttempt *attempt = data;
    attempt_finish(attempt, failure ? DELIVERY_RETRY : DELIVERY_DONE,
                   arena_text(attempt->arena, failure));
}

void queues_send(SendAttempt *attempt, void *queues)
{
    const Channel *channel = attempt->to.channel;
    attempt->now = instant_now();
    ViewContext from = attempt_viewpoint(attempt);
    g_autoptr(GString) result = g_string_sized_new(2000);
    view_put(result, NULL, attempt->items->request, &from, NULL);
    attempt->receipt.extent = SHOWN_WHOLE;
    add_result(queue_of(queues, channel->agent), channel, result, on_sent, attempt);
}

void queues_begin_shutdown(Queues *queues)
{
    queues->is_stopping = true;
}

static gboolean is_busy(void *agent G_GNUC_UNUSED, void *data, void *unused G_GNUC_UNUSED)
{
    const Queue *queue = data;
    return queue->open_pages || !redis_is_idle(queue->reader) || !redis_is_idle(queue->writer);
}

bool queues_is_idle(const Queues *queues)
{
    return !g_hash_table_find(queues->by_agent, is_busy, NULL);
}

void queues_close(Queues *queues)
{
    g_hash_table_unref(queues->by_agent);
    g_free(queues);
}
