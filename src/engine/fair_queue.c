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
    /* Finished sends and jobs, which are people's doing, each count as one more caller. */
    const char *name = g_intern_string(command->event ? command->event->caller.name
                                       : command->job ? ""
                                                      : NULL);
    GQueue *own = g_hash_table_lookup(queue->by_caller, name);
    if (!own)
        g_hash_table_insert(queue->by_caller, (void *)name, own = g_queue_new());
    if (!own->length)
        g_queue_push_tail(&queue->round, own);
    g_queue_push_tail(own, command);
    queue->length++;
}

Command *fair_queue_pop(FairQueue *queue)
{
    GList *turn = g_queue_pop_head_link(&queue->round);
    GQueue *own = turn->data;
    Command *command = g_queue_pop_head(own);
    if (own->length)
        g_queue_push_tail_link(&queue->round, turn);
    else
        g_list_free_1(turn);
    queue->length--;
    return command;
}
