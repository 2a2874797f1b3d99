#include "engine/batch.h"

#include "store/listing.h"

Command *command_new(Event *event, EngineDone *done, void *data)
{
    Command command = {.event = event, .done = done, .data = data};
    return g_memdup2(&command, sizeof command);
}

void command_clear_result(Command *command)
{
    g_clear_pointer(&command->request, request_unref);
    g_clear_error(&command->error);
    command->repeated = false;
}

static void command_free(void *data)
{
    Command *command = data;
    command_clear_result(command);
    event_free(command->event);
    g_free(command);
}

Batch *batch_new(Engine *engine, const Config *config)
{
    Batch batch = {
        .engine = engine,
        .config = config_ref(config),
        .commands = g_ptr_array_new_with_free_func(command_free),
        .changed =
            g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)request_unref),
        .notices = notices_new(),
        .attempts = g_ptr_array_new_with_free_func((GDestroyNotify)attempt_free),
    };
    return g_memdup2(&batch, sizeof batch);
}

void batch_clear_results(Batch *batch)
{
    g_hash_table_remove_all(batch->changed);
    g_array_set_size(batch->notices, 0);
    g_ptr_array_set_size(batch->attempts, 0);
}

void batch_free(Batch *batch)
{
    g_ptr_array_unref(batch->commands);
    g_hash_table_unref(batch->changed);
    g_array_unref(batch->notices);
    g_ptr_array_unref(batch->attempts);
    g_clear_error(&batch->error);
    config_unref(batch->config);
    g_free(batch);
}

Attempt *attempt_new(const Batch *batch, const Message *message, const Request *request)
{
    Attempt attempt = {batch->engine,
                       *message,
                       request_ref(request),
                       config_ref(batch->config),
                       config_channel(batch->config, message->channel),
                       NULL};
    return g_memdup2(&attempt, sizeof attempt);
}

void attempt_free(Attempt *attempt)
{
    request_unref(attempt->request);
    config_unref(attempt->config);
    g_strfreev(attempt->masked);
    g_free(attempt);
}
