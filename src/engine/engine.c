#include "engine/state.h"

/* The wall clock may jump, which a libuv timer would not notice. */
#define LONGEST_SLEEP (SECOND / 4)
/* Nobody waits for a send to be recorded, so it may wait this long to share a commit. */
#define RECORDING_DELAY 2
#define LONGEST_TURN SECOND
enum { MOST_COMMANDS_A_BATCH = 512 };

static void on_timer(uv_timer_t *timer);

static void set_timer(Engine *engine)
{
    Duration delay = LONGEST_SLEEP;
    if (!engine->is_winding_down)
        delay = CLAMP(engine->next_due - instant_now() + 1, 0, delay);
    if (engine->commands.length)
        delay = MIN(delay, RECORDING_DELAY);
    uv_timer_start(&engine->timer, on_timer, (uint64_t)delay, 0);
}

static void on_timer(uv_timer_t *timer)
{
    Engine *engine = timer->data;
    if (workers_load(engine->writing))
        return;
    engine->wants_batch |=
        engine->commands.length || (!engine->is_winding_down && instant_now() > engine->next_due);
    if (!engine->wants_batch)
        set_timer(engine);
}

/* While the process was frozen or stuck, nobody's "no" could get through. */
static void notice_stall(Engine *engine)
{
    uint64_t now = uv_hrtime() / 1000000;
    if (now - engine->last_turn > LONGEST_TURN)
        engine->up_since = instant_now();
    engine->last_turn = now;
}

static void start_batch(Engine *engine)
{
    notice_stall(engine);
    if (!engine->wants_batch || workers_load(engine->writing))
        return;
    Batch *batch = batch_new(engine, engine->next_config ? engine->next_config : engine->config);
    batch->up_since = engine->up_since;
    batch->keyring = engine_keyring(engine);
    batch->snapshots = &engine->snapshots;
    batch->adopts_config = engine->next_config;
    batch->runs_background = !engine->is_winding_down;
    g_clear_pointer(&engine->next_config, config_unref);
    while (engine->commands.length && batch->commands->len < MOST_COMMANDS_A_BATCH)
        g_ptr_array_add(batch->commands, g_queue_pop_head(&engine->commands));
    engine->wants_batch = engine->commands.length;
    workers_push(engine->writing, batch);
}

static void on_flush(uv_prepare_t *flush)
{
    start_batch(flush->data);
}

static void write_batch(void *job)
{
    Batch *batch = job;
    writer_run(batch->engine->writer, batch);
}

static void on_attempt_finished(Attempt *attempt, void *data)
{
    Engine *engine = data;
    g_queue_push_tail(&engine->commands, command_new((Command){.attempt = attempt}));
    engine->attempts--;
    if (engine->commands.length == 1)
        set_timer(engine);
}

static void start_attempts(Engine *engine, Batch *batch)
{
    gsize count;
    g_autofree Attempt **attempts = (Attempt **)g_ptr_array_steal(batch->attempts, &count);
    engine->attempts += (int)count;
    FOR_EACH(attempt, attempts, count) {
        (*attempt)->finished = on_attempt_finished;
        (*attempt)->data = engine;
        engine->sender(*attempt, engine->sender_data);
    }
}

static void reply(const Batch *batch)
{
    for (guint i = 0; i < batch->commands->len; i++) {
        const Command *command = batch->commands->pdata[i];
        const Result *result = &command->result;
        if (command->done)
            command->done(&(Outcome){result->request, result->error, result->repeated, batch->now},
                          command->data);
    }
}

static void note_results(Engine *engine, const Batch *batch)
{
    engine->is_ready = !batch->error;
    engine->next_due = batch->next_due;
    engine->up_since = MAX(engine->up_since, batch->up_since);
    if (batch->error)
        return;
    engine->cursor = batch->cursor;
    GHashTableIter each;
    const Request *request;
    g_hash_table_iter_init(&each, batch->changed);
    while (g_hash_table_iter_next(&each, NULL, (void **)&request))
        snapshots_note(&engine->snapshots, request);
    if (batch->adopts_config) {
        config_unref(engine->config);
        engine->config = config_ref(batch->config);
    }
}

static void finish_batch(void *job)
{
    g_autoptr(Batch) batch = job;
    Engine *engine = batch->engine;
    int64_t before = engine->cursor;
    note_results(engine, batch);
    start_batch(engine); /* First, so that the disk is busy while the loop replies. */

    if (batch->adopts_config)
        engine->reloaded(&(Outcome){.error = batch->error}, engine->reloaded_data);
    start_attempts(engine, batch);
    /* Before the waiters are told, so that one that a reply starts misses nothing of this batch. */
    reply(batch);
    watch_announce(engine, batch, before);
    set_timer(engine);
}

static bool open_store(Engine *engine, GError **error)
{
    engine->data_dir = data_dir_open(engine->config->data_dir, error);
    engine->writer = engine->data_dir ? writer_new(engine->data_dir->db, error) : NULL;
    if (!engine->writer)
        return false;
    g_autoptr(Batch) batch = batch_new(engine, engine->config);
    batch->adopts_config = true;
    writer_run(engine->writer, batch);
    note_results(engine, batch);
    if (batch->error)
        g_propagate_error(error, g_steal_pointer(&batch->error));
    return engine->is_ready;
}

static void free_engine(Engine *engine)
{
    g_clear_pointer(&engine->writer, writer_free);
    g_clear_pointer(&engine->data_dir, data_dir_close);
    g_clear_pointer(&engine->next_config, config_unref);
    snapshots_clear(&engine->snapshots);
    g_hash_table_unref(engine->waiters);
    config_unref(engine->config);
    g_free(engine);
}

Engine *engine_open(uv_loop_t *loop, const Config *config, Sender *sender, void *sender_data,
                    GError **error)
{
    Engine *engine = g_new0(Engine, 1);
    engine->config = config_ref(config);
    engine->sender = sender;
    engine->sender_data = sender_data;
    engine->waiters = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    if (!open_store(engine, error)) {
        free_engine(engine);
        return NULL;
    }
    engine->writing = workers_new(loop, 1, write_batch, finish_batch);
    reads_open(engine, loop);
    uv_prepare_init(loop, &engine->flush);
    uv_timer_init(loop, &engine->timer);
    engine->flush.data = engine->timer.data = engine;
    engine->open_handles = 2;
    uv_prepare_start(&engine->flush, on_flush);
    set_timer(engine);
    return engine;
}

void engine_run(Engine *engine, Event *event, EngineDone *done, void *data)
{
    g_queue_push_tail(&engine->commands, command_new((Command){event, .done = done, .data = data}));
    engine->wants_batch = true;
}

void engine_run_job(Engine *engine, Job *job, EngineDone *done, void *data)
{
    g_queue_push_tail(&engine->commands,
                      command_new((Command){.job = job, .done = done, .data = data}));
    engine->wants_batch = true;
}

void engine_reload(Engine *engine, const Config *config, EngineDone *done, void *data)
{
    g_clear_pointer(&engine->next_config, config_unref);
    engine->next_config = config_ref(config);
    engine->reloaded = done;
    engine->reloaded_data = data;
    engine->wants_batch = true;
}

const Config *engine_config(const Engine *engine)
{
    return engine->config;
}

const Keyring *engine_keyring(const Engine *engine)
{
    return engine->data_dir->keyring;
}

Viewpoint engine_viewpoint(const Engine *engine, Caller viewer, Instant now)
{
    return (Viewpoint){engine->config, engine_keyring(engine), viewer, now};
}

bool engine_is_ready(const Engine *engine)
{
    return engine->is_ready;
}

void engine_wind_down(Engine *engine)
{
    engine->is_winding_down = true;
}

bool engine_is_idle(const Engine *engine)
{
    return !engine->commands.length && !engine->attempts && !workers_load(engine->writing) &&
           !workers_load(engine->reading);
}

static void on_closed(uv_handle_t *handle)
{
    Engine *engine = handle->data;
    if (--engine->open_handles == 0)
        free_engine(engine);
}

void engine_close(Engine *engine)
{
    workers_close(engine->writing);
    reads_close(engine);
    uv_close((uv_handle_t *)&engine->flush, on_closed);
    uv_close((uv_handle_t *)&engine->timer, on_closed);
}
