#include "engine/fair_queue.h"

FairQueue fair_queue_new(void)
{
    return (FairQueue){.by_caller =
                           g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_queue_free)};
}

void fair_queue_clear(FairQueue *queue)
{
    g_hash_table_unref(queue->by_caller);
}

void fair_queue_push(FairQueue *queue, Command *command)
{
    /* All finished sends share one queue. All jobs, which come from people, share another. */
    const char *name = g_intern_string(command->event ? command->event->caller.name
                                       : command->job ? ""
                                                      : NULL);
    GQueue *caller_queue = g_hash_table_lookup(queue->by_caller, name);
    if (!caller_queue)
        g_hash_table_insert(queue->by_caller, (void *)name, caller_queue = g_queue_new());
    if (!caller_queue->length)
        g_queue_push_tail(&queue->round, caller_queue);
    g_queue_push_tail(caller_queue, command);
    queue->length++;
}

Command *fair_queue_pop(FairQueue *queue)
{
    GList *link = g_queue_pop_head_link(&queue->round);
    GQueue *caller_queue = link->data;
    Command *command = g_queue_pop_head(caller_queue);
    if (caller_queue->length)
        g_queue_push_tail_link(&queue->round, link);
    else
        g_list_free_1(link);
    queue->length--;
    return command;
}
